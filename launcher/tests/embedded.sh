#!/usr/bin/env bash
# Programs with a shared Lua under graft: their own, or one that a plugin brings.
# shellcheck source=launcher/tests/lib.sh
. "$(dirname "$0")/lib.sh"
require_file "$prefix/lib/lua/5.4/graft.so"
for library in liblua5.4.so.0 liblua5.4-c++.so.0 liblua5.3.so.0 libluajit-5.1.so.2; do
    require_file "$(cc -print-file-name=$library)"
done
read -ra headers < <(pkg-config --cflags lua5.4)

compile "$here/embedder.c" "${headers[@]}" -l:liblua5.4.so.0 -pthread -o embedder
under_graft "a state gains no global or library" attached "" ./embedder bare
under_graft "libraries that are opened later do not show Graft" attached "" ./embedder libraries
under_graft "the program's allocator sets the limit" attached "out of memory" ./embedder memory
under_graft "the program's hook sets the limit" attached "" ./embedder hook
under_graft "threads make states at once" attached "" ./embedder threads
under_graft "a forked child" attached "" ./embedder fork
compile "$here/embedder.c" "${headers[@]}" -l:liblua5.4.so.0 -pthread -fno-plt -fno-pie -no-pie -o fixed
under_graft "a program at a fixed address, without a PLT" attached "" ./fixed bare
compile "$here/embedder.c" "${headers[@]}" -l:liblua5.4.a -lm -pthread -rdynamic -o static-lua
under_graft "a static Lua with dynamic symbols" interpreted "has its Lua linked in statically" ./static-lua bare

for version in 5.3 5.5; do
    require_file "$prefix/lib/lua/$version/graft.so"
    read -ra flags < <(sed -n "s/^LUA${version/./}_\(CFLAGS\|LIBS\) = //p" "$build/Makefile" | xargs)
    compile "$here/embedder.c" "${flags[@]}" -pthread -o embedder
    for way in bare libraries hook threads; do
        under_graft "Lua $version: $way" attached "" ./embedder $way
    done
done

compile "$here/plugin-host.c" -o host
plugin() {
    compile "$here/plugin.c" -shared -fPIC -o "$@"
}
plugin 54.so -l:liblua5.4.so.0
plugin 54-c++.so -l:liblua5.4-c++.so.0
plugin 53.so -l:liblua5.3.so.0
plugin jit.so -DOLD_API -l:libluajit-5.1.so.2
plugin unlinked.so
host=(./host "$loop")

hot='' under_graft "a plugin's Lua, which stays local" attached "" "${host[@]}" local ./54.so run ./54.so
under_graft "a global plugin's Lua" attached "" "${host[@]}" global ./54.so run ./54.so
under_graft "a plugin that names no Lua" attached "" "${host[@]}" global ./54.so local ./unlinked.so run ./unlinked.so
under_graft "a Lua built as C++" attached "" "${host[@]}" local ./54-c++.so run ./54-c++.so
under_graft "a plugin that is loaded again" attached "" \
    "${host[@]}" local ./54.so run ./54.so close ./54.so local ./54.so run ./54.so
under_graft "a second Lua of one version" attached "the second Lua 5.4" \
    "${host[@]}" local ./54.so local ./54-c++.so run ./54.so run ./54-c++.so run ./54.so run ./54-c++.so
under_graft "LuaJIT after Lua" attached "LuaJIT" \
    "${host[@]}" local ./54.so run ./54.so local ./jit.so run ./jit.so tail ./54.so tail ./jit.so
LD_BIND_NOW=1 under_graft "LuaJIT, bound before a global Lua came" attached "LuaJIT" \
    "${host[@]}" local ./jit.so global ./54.so run ./jit.so run ./54.so

cp "$prefix/lib/lua/5.4/graft.so" "$prefix/lib/lua/5.4/copy-graft.so"
LUA_CPATH="$prefix/lib/lua/5.4/copy-?.so" under_graft "a script that requires another copy of the module" attached "" \
    ./host "print(require 'graft'.status()) $loop" global ./54.so run ./54.so

under_graft "5.3 and 5.4 in one process" attached "" "${host[@]}" local ./53.so local ./54.so run ./53.so run ./54.so

for version in 5.3 5.4; do
    compile -shared -x c /dev/null -Wl,-soname,liblua$version.so.0 -o empty.so # It gives references no version.
    plugin "plain-$version.so" -Wl,--no-as-needed empty.so
done
for now in "" 1; do
    LD_BIND_NOW=$now under_graft "tail calls into two Luas without symbol versions, LD_BIND_NOW=$now" attached "" \
        "${host[@]}" local ./plain-5.3.so local ./plain-5.4.so tail ./plain-5.3.so tail ./plain-5.4.so \
        tail ./plain-5.3.so run ./plain-5.4.so run ./plain-5.3.so
done

# These are bound at once, and run no start-up code.
bare=()
for number in {1..20}; do
    version=5.$((3 + number % 2))
    if [ "$number" -le 2 ]; then
        compile -shared -x c /dev/null -Wl,-soname,liblua$version.so.0 -o empty.so
        plugin "bare-$version.so" -nostartfiles -Wl,-z,now,--no-as-needed empty.so
    fi
    cp "bare-$version.so" "bare-$number.so"
    bare+=(local "./bare-$number.so")
done
for number in {1..20}; do bare+=(tail "./bare-$number.so"); done
under_graft "tail calls from twenty plugins without start-up code" attached "" ./host "print(_VERSION) $loop" "${bare[@]}"
compile "$here/plugin-host.c" -pg -rdynamic -o profiled
under_graft "the same in a program that is built for profiling" attached "" ./profiled "$loop" "${bare[@]}"
under_graft "tail calls into two Luas of one version" attached "the second Lua 5.4" \
    "${host[@]}" local ./54.so local ./54-c++.so tail ./54.so tail ./54-c++.so tail ./54.so

compile "$here/plugin.c" -shared -fPIC -nostartfiles -x c - -o unseen.so <<<'void lua_gettop(void) {} void lua_newstate(void) {}'
under_graft "a Lua without start-up code" interpreted "could not attach to ./unseen.so" "${host[@]}" local ./unseen.so

rm -rf "$prefix/lib/lua/5.3"
for scope in local global; do
    under_graft "5.4 beside a $scope 5.3" attached "Lua 5.3: this installation has no module" \
        "${host[@]}" $scope ./53.so local ./54.so tail ./53.so tail ./54.so run ./53.so run ./54.so
done

mkdir root
if "${host[@]}" chroot root >/dev/null; then
    GRAFT_STATS=/stats.json run_target "$graft" "${host[@]}" local ./54.so chroot root run ./54.so >out 2>err
    check "a first state after chroot: $(<err)" test ! -s err -a "$(statistic root/stats.json entries)" -gt 0
fi
finish
