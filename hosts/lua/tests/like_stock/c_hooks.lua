-- A hook set from C hears exactly the events that it hears in stock, and C sees no hook but the program's.
local probe = require "probe"
local function sum(n)
  local total = 0
  for i = 1, n do
    total = total + i % 3
  end
  return total
end
for _, mask in ipairs { 1, 2, 4, 8, 15 } do
  for _ = 1, 300 do
    sum(2000)
    probe.listen(mask)
    sum(3)
    probe.listen(0)
    local thread = coroutine.create(sum)
    probe.listen(mask, thread)
    coroutine.resume(thread, 3)
    probe.listen(0, thread)
  end
  print(mask, probe.listen(0))
end
local seen = 0
for _ = 1, 1000000 do
  if probe.sees_hook() then seen = seen + 1 end
end
print(seen)
