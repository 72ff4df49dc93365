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
export LUA_CPATH="$build/hosts/lua/.libs/?.so;;"

# like_stock [OPTION...] -- ARGUMENT...: check_modes, expecting what the interpreter prints alone. It is
# given a first option of its own, so that the program starts at the same depth of the stack.
like_stock() {
    local options=()
    while [ "$1" != -- ]; do
        options+=("$1")
        shift
    done
    shift
    run_target "$lua" -l os "$@" </dev/null >"$work/expected" 2>/dev/null
    check_modes --status $? "${options[@]}" "$work/expected" "$lua" -l graft "$@"
}
