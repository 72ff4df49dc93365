#!/bin/bash
# In other versions and builds of Lua, Graft works, or says in one line that it does not.
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

require_command cc pkg-config lua5.1
[ -z "${ASAN_OPTIONS-}" ] || skip "these interpreters do not load a sanitized module"

asks='local graft = require "graft" print(graft.status()) print(graft.on(), graft.statistics().entries)'
printf 'false\tunavailable\nfalse\t0\n' >"$work/inert"
sed s/unavailable/off/ "$work/inert" >"$work/off"
# Each module in each interpreter but its own.
for pair in 5.1:5.{3,4,5} 5.3:5.{4,5} 5.4:5.{3,5} 5.5:5.{3,4}; do
    other=$(lua_interpreter "${pair%:*}") folder=$build/hosts/lua/${pair#*:}/.libs
    require_command "$other"
    require_file "$folder/graft.so"
    LUA_CPATH="$folder/?.so" "$other" -e "$asks" >"$work/stdout" 2>"$work/stderr"
    check "Lua ${pair%:*} with the module for ${pair#*:} runs interpreted" cmp "$work/inert" "$work/stdout"
    check "and says so" test "$(grep -c 'release of Lua.*running interpreted' "$work/stderr")/$(wc -l <"$work/stderr")" = 1/1
    LUA_CPATH="$folder/?.so" GRAFT=off "$other" -e "$asks" >"$work/stdout" 2>&1
    check "but not under GRAFT=off" cmp "$work/off" "$work/stdout"
done

# like_stock_in PROGRAM SCRIPT
like_stock_in() {
    GRAFT=off record_output "$work/expected" "$@"
    check_modes "$work/expected" "$@"
}

read -ra flags <<<"$(pkg-config --cflags lua5.4)"
cc "${flags[@]}" "$here/runner.c" -llua5.4-c++ -o "$work/throwing" || die "cannot link with the C++ build of Lua"
for name in protected_calls coroutines closing callbacks metamethods c_variable_closes_with_yield; do
    like_stock_in "$work/throwing" "$here/like_stock/$name.lua"
done

finish
