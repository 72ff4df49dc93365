# shellcheck shell=bash
# Sourced by the Lua host's tests. Sets $here, and $lua, the interpreter, which can then load Graft.
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=tests/host-lib.sh
. "$here/../../../tests/host-lib.sh"

lua=${GRAFT_TEST_LUA:-lua5.4}
if emulated; then lua=$sysroot/usr/bin/lua5.4; fi
require_command "$lua"
require_file "$build/hosts/lua/.libs/graft.so"
unset LUA_INIT LUA_INIT_5_4 LUA_PATH LUA_PATH_5_4 LUA_CPATH_5_4
export LUA_CPATH="$build/hosts/lua/.libs/?.so;$build/hosts/lua/tests/.libs/?.so;;"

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
