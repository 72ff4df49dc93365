#!/bin/bash
# luacheck and dkjson, as Debian ships them, print what they print without Graft.
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

library=/usr/share/lua/5.1
require_file /usr/bin/luacheck "$library/dkjson.lua"
export LUA_PATH=";;$library/?.lua;$library/?/init.lua"
like_stock --status 1 -- /usr/bin/luacheck --no-config --std=none "$library"/luacheck/{lexer,filter}.lua
like_stock -- "$here/../bench/programs/json_round_trip.lua" 4
finish
