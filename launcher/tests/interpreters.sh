#!/usr/bin/env bash
# Lua's standalone interpreters under graft.
# shellcheck source=launcher/tests/lib.sh
. "$(dirname "$0")/lib.sh"
require_command lua5.4 lua5.3 lua5.1 luac5.4
require_file "$prefix/lib/lua/5.4/graft.so"

cat >app.lua <<LUA
#!/usr/bin/env lua5.4
local function print_keys(of)
    local keys = {}
    for key in pairs(of) do keys[#keys + 1] = tostring(key) end
    table.sort(keys)
    print(table.concat(keys, " "))
end
print_keys(_G)
print_keys(package.loaded)
print_keys(package.preload)
print(package.path, package.cpath, debug.traceback(), ...)
for index = -4, #arg do print(arg[index]) end
os.execute("env | grep ^LUA_")
$loop
LUA
chmod +x app.lua
echo 'from_file = 1' >'my "init".lua'

for version in 5.3 5.4 5.5; do
    lua=$(lua_interpreter $version) versioned=LUA_INIT_${version/./_}
    if [ ! -x "$lua" ] || [ ! -f "$prefix/lib/lua/$version/graft.so" ]; then
        absent=$version
        continue
    fi
    hot='' under_graft "$lua, at default settings" attached "" "$lua" app.lua one -E
    under_graft "$lua with options" attached "" "$lua" -e 'x = 1' -l os -- app.lua
    LUA_INIT='plain = 1' under_graft "$lua runs LUA_INIT" attached "" "$lua" app.lua
    LUA_INIT='plain = 1' under_graft "$lua prefers $versioned" attached "" env "$versioned=own = 1" "$lua" app.lua
    LUA_INIT='@my "init".lua' under_graft "$lua runs LUA_INIT's file" attached "" "$lua" app.lua
    expected_status=1 LUA_INIT="$loop error('mine')" under_graft "$lua reports LUA_INIT's error" attached "" "$lua" app.lua
    under_graft "$lua -E" interpreted "-E ignores LUA_INIT" "$lua" -l os -E app.lua
done

under_graft "a script with a #! line" attached "" ./app.lua
under_graft "Lua as a child" attached "" sh -c 'lua5.4 app.lua | sort'
under_graft "Lua as Lua's child" attached "" lua5.4 -e 'os.execute("lua5.4 app.lua")'
check "a program on stdin runs" test "$(echo 'print(6 * 7)' | "$graft" lua5.4)" = 42
LUA_CPATH="$prefix/lib/lua/5.4/?.so" under_graft "a program that requires graft too" attached "" \
    lua5.4 -l graft -e "print(graft.status()) $loop"
cp "$prefix/lib/lua/5.4/graft.so" "$prefix/lib/lua/5.4/copy-graft.so"
LUA_CPATH="$prefix/lib/lua/5.4/copy-?.so" under_graft "a program that requires another copy" attached "" \
    lua5.4 -l graft -e "print(graft.status()) $loop"
GRAFT=off under_graft "GRAFT=off" interpreted "" lua5.1 -e "$loop"
under_graft "Lua 5.1" interpreted "cannot attach to Lua 5.1" lua5.1 -e "$loop"
under_graft "a Lua without dynamic symbols" interpreted "has its Lua linked in statically" luac5.4 -p app.lua
"$graft" --report lua5.4 app.lua >out 2>err
expect_match "--report" err '^Graft report: [1-9][0-9]* regions'

GRAFT_STATS=stats.json LD_PRELOAD=$prefix/lib/graft/libgraft-preload.so lua5.4 app.lua >out
check "LD_PRELOAD alone attaches" test "$(statistic stats.json entries)" -gt 0

ln -s "$graft" linked
graft=$work/linked under_graft "through a link to the command" attached "" lua5.4 app.lua
mv "$prefix" "a földer"
graft="$work/a földer/bin/graft" under_graft "from a folder with a space" attached "" lua5.4 app.lua
mv "a földer" a:b
graft=$work/a:b/bin/graft under_graft "from a folder with a colon" interpreted "colon" lua5.4 app.lua
mv a:b "$prefix"
rm "$prefix/lib/lua/5.4/graft.so"
under_graft "without the module" interpreted "Lua 5.4: this installation has no module" lua5.4 app.lua
[ -z "${absent-}" ] || skip "all but Lua $absent ran: its interpreter or its module is missing"
finish
