-- A coroutine that yields inside pcall and xpcall goes on through them: with their results, their message
-- handlers, and the errors that come later.
local function pause(turn, ...)
  local given = coroutine.yield(turn)
  if turn % 97 == 0 then error(turn, 0) end
  return given, ...
end
local function twice(turn)
  local is_done, given = pcall(pause, turn)
  if turn % 89 == 0 then error(-turn, 0) end
  return is_done, given, pause(turn + 1)
end
local function in_tail(turn) return pcall(pause, turn, 1, 2, nil) end
local function doubled(problem) return problem * 2 end
local function negated(problem) return -problem end

local digest, returns = 0, 0
local function add(...)
  for index = 1, select("#", ...) do digest = (digest * 31 + #tostring((select(index, ...))) + index) % 1000003 end
end
local function work()
  for turn = 1, 6000 do
    pcall(pause, turn)
    add((pcall(pause, turn, "cut")))
    add(xpcall(twice, doubled, turn))
    add(in_tail(turn))
    add(pcall(pcall, pause, turn, table.unpack({}, 1, turn % 30)))
    add(xpcall(function()
      xpcall(pause, negated, turn)
      if turn % 7 == 0 then error(turn, 0) end
    end, doubled))
    add(pcall(function()
      coroutine.yield(turn)
      if turn == 5000 then debug.sethook(function() returns = returns + 1 end, "r") end
    end))
    if turn == 5000 then debug.sethook() end
  end
  return "end"
end

local thread, count = coroutine.create(function() return pcall(work) end), 0
repeat
  local _, first, second = coroutine.resume(thread, count)
  count = count + 1
until first == true and not print(second)
print(count, digest, returns, coroutine.status(thread))
