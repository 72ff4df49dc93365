-- __close yields while it closes a variable of a C function, whose results are waiting.
-- Since Lua 5.4.
local probe = require "probe"
local closed = 0
local object = setmetatable({}, { __close = function()
  closed = closed + 1
  if closed % 50000 == 0 then coroutine.yield(closed) end
end })
local step = coroutine.wrap(function()
  local total = 0
  for i = 1, 100000 do
    local first, second = probe.close_and_return(object, i, 1)
    total = total + first + second + select("#", probe.close_and_return(object, i, i, i))
  end
  return "total", total
end)
for _ = 1, 5 do print(step()) end
