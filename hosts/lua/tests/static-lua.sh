#!/bin/bash
# No override reaches the calls of code that shares Lua's file. So Graft stays out where that code has any way to the
# functions that could show it, however it was compiled, and otherwise works.
# ci/cross: arm64 armhf armel
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

[ -z "${ASAN_OPTIONS-}" ] || skip "these programs do not load a sanitized module"
read -ra compiler < <(sed -n 's/^CC = //p' "$build/Makefile")
read -ra flags < <(sed -n 's/^\(LUA54_CFLAGS\|LDFLAGS\) = //p' "$build/Makefile" | xargs)

# compile ARGUMENT...
compile() {
    "${compiler[@]}" -O2 "${flags[@]}" "$@" || die "cannot compile $*"
}

# link_statically STATEMENT [OPTION...]: the probe has one function, set_local, but also holds that statement.
link_statically() {
    cat >"$work/probe.c" <<C
#include <lauxlib.h>
static int set_local(lua_State *L)
{
    lua_Debug frame;
    if (lua_toboolean(L, 1) && lua_getstack(L, (int)lua_tointeger(L, 1), &frame))
        lua_setlocal(L, &frame, (int)lua_tointeger(L, 2));
    return 0;
}
void never_called(lua_State *L) { $1; }
int luaopen_probe(lua_State *L)
{
    lua_newtable(L);
    luaL_setfuncs(L, (luaL_Reg[]){{"set_local", set_local}, {0}}, 0);
    return 1;
}
C
    compile "${@:2}" "$work/runner.o" "$work/probe.c" -Wl,-E,--whole-archive -l:liblua5.4.a -Wl,--no-whole-archive -lm \
        -o "$work/static"
}

# stays_out STATEMENT [OPTION...]
stays_out() {
    link_statically "$@"
    run_target "$work/static" "$work/asks.lua" >"$work/stdout" 2>"$work/stderr"
    check "stays out of: $*" test "$(<"$work/stdout")" = unavailable
    expect_match "and says so" "$work/stderr" "linked in too; running interpreted$"
}

compile -DWITH_PROBE -fPIE -c "$here/runner.c" -o "$work/runner.o"
echo 'print((select(2, require "graft".status())))' >"$work/asks.lua"
link_statically ""
programs=(c_sets_local)
emulated || programs+=(metamethods temporaries)
for name in "${programs[@]}"; do
    GRAFT=off record_output "$work/expected" "$work/static" "$here/like_stock/$name.lua"
    check_modes "$work/expected" "$work/static" "$here/like_stock/$name.lua"
done
for use in 'lua_sethook(L, 0, 0, 0)' 'lua_pushboolean(L, !lua_gethook(L))' 'lua_dump(L, 0, 0, 0)' \
    'static void *volatile address = lua_gethookmask; lua_pushlightuserdata(L, address)'; do
    stays_out "$use"
done

# Each of these gives an address in another way. A hidden function's comes without the global offset table.
models=("-fPIE -pie" "-fno-pie -no-pie")
case $("${compiler[@]}" -dumpmachine) in
x86_64*) models+=("-fPIE -pie -mcmodel=large" "-fno-pie -no-pie -mcmodel=large") ;;
aarch64*) models+=("-fPIE -pie -mcmodel=tiny" "-fno-pie -no-pie -mcmodel=large") ;;
*eabihf) models+=("-fPIE -pie -marm" "-fno-pie -no-pie -marm") ;;
esac
for model in "${models[@]}"; do
    read -ra options <<<"$model"
    link_statically 'lua_pushlightuserdata(L, lua_settop)' "${options[@]}"
    check "attaches with $model" test "$(run_target "$work/static" "$work/asks.lua")" = on
    stays_out 'lua_pushlightuserdata(L, lua_dump)' "${options[@]}"
    stays_out 'static void *const table[] = {lua_settop, lua_sethook}; lua_pushlightuserdata(L, table[lua_gettop(L)])' \
        "${options[@]}"
    stays_out 'extern int own(void) __attribute__((visibility("hidden"))); lua_pushlightuserdata(L, own)' \
        "${options[@]}" -Wl,--defsym=own=lua_gethookcount
done
finish
