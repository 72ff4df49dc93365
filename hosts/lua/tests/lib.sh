# shellcheck shell=bash
# Sourced by the Lua host's tests. Sets $here; $version, which GRAFT_TEST_LUA_VERSION chooses; $lua, its interpreter
# or GRAFT_TEST_LUA, which can then load Graft; and $modules, the folder with Graft's module for it.
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=tests/host-lib.sh
. "$here/../../../tests/host-lib.sh"

version=${GRAFT_TEST_LUA_VERSION:-5.4}
lua=${GRAFT_TEST_LUA:-$(lua_interpreter "$version")}
if emulated; then lua=${GRAFT_TEST_LUA:-$sysroot/usr/bin/lua$version}; fi
modules=$build/hosts/lua/$version/.libs
require_file "$modules/graft.so"
require_command "$lua"
unset LUA_INIT LUA_PATH LUA_{INIT,PATH,CPATH}_5_{3,4,5}
export LUA_CPATH="$modules/?.so;;"

# runs_here PROGRAM: false if it has a line such as "-- Since Lua 5.4." for a later version.
runs_here() {
    local since
    since=$(sed -n 's/^-- Since Lua \(5\.[0-9]\)\.$/\1/p' "$1")
    [[ ! $since > $version ]]
}

# like_stock [--modes LIST] [--status N] [OPTION...] -- ARGUMENT...: check_modes, expecting what the interpreter
# prints alone, on stdout and on stderr. Both must end with status N, by default 0. The interpreter is given a
# first option of its own, so that the program starts at the same depth of the stack.
like_stock() {
    local options=() modes=${GRAFT_TEST_MODES:-default hot stress} wanted=0 status=0 mode
    while [ "$1" != -- ]; do
        case $1 in
        --modes) modes=$2 && shift ;;
        --status) wanted=$2 && shift ;;
        *) options+=("$1") ;;
        esac
        shift
    done
    shift
    run_target "$lua" -l os "$@" </dev/null >"$work/expected" 2>"$work/expected-stderr" || status=$?
    [ "$status" -eq "$wanted" ] || fail "stock ended with status $status: $* $(head -n 3 "$work/expected-stderr")"
    for mode in $modes; do
        cp "$work/expected-stderr" "$work/stderr" # in case the mode is left out
        check_modes --modes "$mode" --status "$wanted" "${options[@]}" "$work/expected" "$lua" -l graft "$@"
        cmp -s "$work/expected-stderr" "$work/stderr" || fail "[$mode] wrong stderr: $* $(head -n 5 "$work/stderr")"
    done
}
