#!/usr/bin/env bash
# Installs into a staging folder, builds the example from that alone, runs it and each host from there, and
# uninstalls. Given a prefix that is installed already, only builds and runs from that.
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../../tests/host-lib.sh"
require_command pkg-config cc

stage="$work/the stagé"
prefix=${1:-$stage$(sed -n 's/^prefix=//p' "$build/abi/graft.pc")}
if [ $# -eq 0 ]; then
    make -s -C "$build" install DESTDIR="$stage" >"$work/log" 2>&1 || fail "make install: $(tail -n 5 "$work/log")"
fi
unset GRAFT_PLUGIN LD_LIBRARY_PATH

# The example takes the plugin's folder from pkg-config, so tell that where the prefix has gone.
mkdir "$work/pkgconfig"
sed "s|^prefix=.*|prefix=$prefix|" "$prefix/lib/pkgconfig/graft.pc" >"$work/pkgconfig/graft.pc"
cp -r "$root/examples/abacus" "$work/abacus"
chmod -R u+w "$work/abacus"
PKG_CONFIG_PATH=$work/pkgconfig make -s -B -C "$work/abacus" || fail "the example does not build"
check_modes "$root/examples/tests/mixed.out" "$work/abacus/abacus" "$root/examples/tests/mixed.abacus"
cp -r "$root/examples/pebble" "$work/pebble"
chmod -R u+w "$work/pebble"
PKG_CONFIG_PATH=$work/pkgconfig make -s -B -C "$work/pebble" || fail "the second example does not build"
check_modes --modes hot --status 1 "$root/examples/tests/objects.out" "$work/pebble/pebble" "$root/examples/tests/objects.pebble"
# A shell that is given the flags takes no quotes or escapes out of them.
ln -s "$prefix" "$work/plain"
read -ra flags < <(PKG_CONFIG_PATH=$work/pkgconfig pkg-config --define-variable=prefix="$work/plain" --cflags --libs graft)
cc -o "$work/by-hand" "$work"/abacus/*.c "${flags[@]}" || fail "the example does not build with ${flags[*]}"
check_modes --modes hot "$root/examples/tests/mixed.out" "$work/by-hand" "$root/examples/tests/mixed.abacus"

echo 12502500 >"$work/sum"
if [ -f "$prefix/lib/lua/5.4/graft.so" ]; then
    LUA_CPATH_5_4="$prefix/lib/lua/5.4/?.so" check_modes --modes hot "$work/sum" \
        lua5.4 -l graft -e 'local function f() local s = 0 for i = 1, 5000 do s = s + i end return s end print(f())'
fi
if [ -f "$prefix/lib/php/extensions/graft.so" ]; then
    # shellcheck disable=SC2016 # PHP's variables
    echo '<?php function f() { for ($s = $i = 0; $i <= 5000; $i++) $s += $i; return $s; } echo f(), PHP_EOL;' >"$work/sum.php"
    check_modes --modes hot "$work/sum" php -n -d extension_dir="$prefix/lib/php/extensions" -d extension=graft "$work/sum.php"
fi
if [ -f "$prefix/bin/graft-wasm" ]; then
    # A module that exports f, which returns 42.
    printf '\0asm\1\0\0\0\1\5\1\x60\0\1\x7f\3\2\1\0\7\5\1\1f\0\0\x0a\6\1\4\0\x41\x2a\x0b' >"$work/answer.wasm"
    echo 42 >"$work/answer"
    check_modes --modes hot "$work/answer" "$prefix/bin/graft-wasm" --invoke f "$work/answer.wasm"
fi

[ $# -eq 0 ] || finish
make -s -C "$build" uninstall DESTDIR="$stage" >"$work/log" 2>&1 || fail "make uninstall: $(tail -n 5 "$work/log")"
left=$(find "$stage" ! -type d)
if [ -z "$left" ]; then pass "make uninstall leaves nothing"; else fail "make uninstall left $left"; fi
finish
