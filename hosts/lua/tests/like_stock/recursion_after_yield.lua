-- A function that calls itself after a yield starts at its beginning, and not where it was resumed.
local steps = 0
local function count_down(left)
  if left == 0 then return "done" end
  coroutine.yield(left)
  steps = steps + 1
  if steps > 3000000 then return "runs away" end
  return count_down(left - 1)
end

for _, start in ipairs { 10, 1000, 1000000 } do
  local step, sum = coroutine.wrap(count_down), 0
  local value = step(start)
  while math.type(value) do sum, value = sum + value, step() end
  print(value, sum, steps)
end
