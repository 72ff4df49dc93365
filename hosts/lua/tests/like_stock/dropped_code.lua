-- Functions that are loaded, get hot and are collected leave nothing behind for their successors to meet.
local total = 0
for round = 1, 300 do
  local f = load(("return function(n) for i = 1, 3 do n = n + i * %d end return n end"):format(round))()
  for i = 1, 60 do total = total + f(i) end
  if round % 3 == 0 then collectgarbage() end
end
collectgarbage()
print(total, collectgarbage("count") < 400)
