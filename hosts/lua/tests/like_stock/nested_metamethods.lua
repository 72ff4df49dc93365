-- Metamethods count towards the limit of nested C calls, whether they were inlined or not.
local deepest = 0
local outer, inner = {}, {}
local function descend(n)
  deepest = n
  return n ~= 0 and outer[n + 1] + 0 or 0
end
setmetatable(outer, { __index = function(_, n) return (inner[n]) end })
for _, call in ipairs { descend, function(n) return (select(2, assert(pcall(descend, n)))) end } do
  setmetatable(inner, { __index = function(_, n) return (call(n)) end })
  for _ = 1, 20000 do descend(-3) end
  for _ = 1, 3 do print(pcall(descend, 1) or deepest) end
end
