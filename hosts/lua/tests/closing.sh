#!/bin/bash
# The standalone interpreter ends without freeing a large heap object by object, and a script cannot tell.
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

require_command cc
if is_sanitized; then skip "a sanitizer has a malloc of its own"; fi
cc -shared -fPIC "$here/heap_at_exit.c" -o "$work/heap_at_exit.so"
cd "$work" || exit

cat >large.lua <<'LUA'
heap = {}
for i = 1, 400000 do heap[i] = { i, tostring(i) } end
farewell = setmetatable({}, { __gc = function() print(#heap, heap[#heap][2]) end })
unflushed = io.open("unflushed", "w")
unflushed:write("flushed")
LUA
# This finalizer is older than Graft's, so it runs after it.
cat >late.lua <<'LUA'
older = setmetatable({}, { __gc = function()
  setmetatable(heap[1], { __gc = print })
  print("older")
end })
require "graft"
dofile "large.lua"
LUA

# megabytes_left ARGUMENT...
megabytes_left() {
    rm -f unflushed
    HEAP_AT_EXIT=left LD_PRELOAD=$work/heap_at_exit.so "$lua" "$@" >/dev/null
    cat left
}

like_stock -- large.lua
like_stock -- -e 'dofile "large.lua" os.exit(0, true)'
check "stock frees its heap" test "$(megabytes_left large.lua)" -lt 8
if [ "$version" = 5.5 ]; then
    check "5.5 frees its heap, whose strings may be a module's" test "$(megabytes_left -l graft large.lua)" -lt 8
else
    check "the heap is left to the system" test "$(megabytes_left -l graft large.lua)" -gt 24
fi
check "an open file is flushed" grep -qx flushed unflushed
check "the heap is freed if a finalizer could still see it" test "$(megabytes_left late.lua)" -lt 8
GRAFT=off "$lua" late.lua | sed 's/0x.*//' >expected
check "that finalizer runs as it does without Graft" cmp expected <("$lua" late.lua | sed 's/0x.*//')
finish
