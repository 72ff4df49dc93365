-- Library functions that were copied before Graft was loaded are the library's still, and do not show Graft.
local dump, sethook, gethook = string.dump, debug.sethook, debug.gethook
local listed, names = { dump, pcall, field = table.sort }, { [dump] = "dump", [pcall] = "pcall" }
local captured = (function(kept) return function() return kept end end)(gethook)
local function sum(n)
  local total = 0
  for i = 1, n do total = total + #{ i } end
  return total
end
local function events()
  local count = 0
  sethook(function() count = count + 1 end, "crl", 1)
  sum(3)
  sethook()
  return count
end
local before, heard = dump(sum), events()
require "graft"
for _ = 1, 300 do
  sum(10000)
  assert(dump(sum) == before and events() == heard and not gethook())
end
assert(listed[1] == string.dump and listed[2] == pcall and listed.field == table.sort and captured() == debug.gethook)
print(names[string.dump], names[pcall], names[dump])
