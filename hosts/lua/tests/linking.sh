#!/bin/bash
# A program with a static Lua links Graft in, from the installed files, as docs/linking.md says.
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

require_command cc c++ pkg-config
if is_sanitized; then skip "the library is sanitized"; fi
make -s -C "$build" install DESTDIR="$work/stage" >"$work/log" 2>&1 || die "make install: $(tail -n 5 "$work/log")"
mv "$work/stage$(sed -n 's/^prefix=//p' "$build/abi/graft.pc")" "$work/prefix"
rm "$work"/prefix/lib/libgraft.so*
unset GRAFT_PLUGIN LUA_CPATH
cd "$work" || exit

# link_with VERSION COMPILER ARGUMENT...
link_with() {
    local graft headers
    read -ra graft < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --define-prefix --cflags --libs "graft-lua$1")
    read -ra headers < <(sed -n "s/^LUA${1/./}_CFLAGS = //p" "$build/Makefile")
    "$2" -O2 -I"$here/../../.." "${headers[@]}" "${@:3}" "${graft[@]}" "${lua_library[@]}" -lm 2>log ||
        die "cannot link $*: $(tail -n 5 log)"
}

# like_stock_in PROGRAM NAME
like_stock_in() {
    GRAFT=off record_output expected "$1" "$here/like_stock/$2.lua"
    check_modes expected "$1" "$here/like_stock/$2.lua"
}

for version in 5.3 5.4 5.5; do
    require_file "prefix/lib/libgraft-lua$version.a"
    read -ra lua_library < <(sed -n "s/^LUA${version/./}_LIBS = //p" "$build/Makefile")
    if [ -f "$(cc -print-file-name="liblua$version.a")" ]; then lua_library=("-l:liblua$version.a"); fi
    link_with $version cc -DLINKED -DWITH_PROBE "$here"/{runner,probe,interrupter}.c -o "linked-$version"
    for name in c_hooks c_dump c_sets_local; do
        like_stock_in "./linked-$version" $name
    done
done

lua_library=(-l:liblua5.4.a)
link_with 5.4 cc -static -DLINKED -DWITH_PROBE "$here"/{runner,probe,interrupter}.c -o static
like_stock_in ./static asynchronous_hooks
like_stock_in ./static coroutines

# shellcheck disable=SC2016 # these backticks are Markdown's
sed -n '/^```c$/,/^```$/{/^```/!p}' "$here/../../../docs/linking.md" >example.c
echo 'local sum = 0 for i = 1, 10000000 do sum = sum + i % 7 end print(sum)' >app.lua
echo 29999997 >expected
link_with 5.4 cc -Wall -Wextra -Werror example.c -o example
check_modes expected ./example app.lua
printf '#include <lua.hpp>\n#include "example.c"\n' >example.cc
link_with 5.4 c++ example.cc -o example++
check_modes expected ./example++ app.lua

check "the library takes no name but its own" test -z "$(nm -g --defined-only prefix/lib/libgraft-lua5.4.a |
    grep -E ' [A-UW-Z] ' | grep -vE ' (graft_|luaopen_graft|__wrap_lua_|__jit_debug_)')"

# What the compiler does to such calls when it has Lua's source too.
link_with 5.4 cc -Dlua_gethook=__real_lua_gethook example.c -o unwrapped
./unwrapped app.lua >out 2>err
check "a program whose calls are not wrapped runs" cmp expected out
expect_match "and is told" err "^graft: .*cannot wrap its calls; running interpreted$"

lua_library=(-l:liblua5.3.a)
echo 'print(_VERSION)' >app.lua
link_with 5.4 cc example.c -o mismatched
./mismatched app.lua >out 2>err
expect_match "another version of Lua runs" out "Lua 5.3"
expect_match "and is told" err "^graft: .*not for this release of Lua.*running interpreted$"
finish
