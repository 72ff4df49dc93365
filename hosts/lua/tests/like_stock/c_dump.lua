-- lua_dump gives the same bytes for a function that got hot, or that holds one.
local probe = require "probe"
local chunk = load "return function(n) local total = 0 for i = 1, n do total = total + i end return total end"
local sum = chunk()
local before, chunk_before = probe.dump(sum), probe.dump(chunk)
print(sum(1000000), probe.dump(sum) == before, probe.dump(chunk) == chunk_before, #before, #chunk_before)
