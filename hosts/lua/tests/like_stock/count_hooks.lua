-- A count hook finds compiled code at the very instructions at which it finds the interpreter, and may yield or raise
-- an error there.
local probe = require "probe"
local Money = {}
Money.__index = function(_, key) return #key end
Money.__add = function(a, b) return setmetatable({ cents = a.cents + b.cents }, Money) end
Money.__lt = function(a, b) return a.cents < b.cents end
local function upto(last)
  return function(_, i) if i < last then return i + 1 end end, nil, 0
end
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
local function count(...) return select("#", ...) end
local function later(text) return string.rep(text, 2) end
local jobs = {
  function(i) local sum = 0 for j = 1, 20 do sum = sum + (i + j) % 7 end return sum end,
  function(i) return fib(i % 3 + 4) + count(i, i) + #later("ab") + os.time { year = 2000, month = 1, day = 1 } % 1 end,
  function(i)
    local total, coin = setmetatable({ cents = 0 }, Money), setmetatable({ cents = i }, Money)
    for _ = 1, 4 do if total < coin then total = total + coin end end
    return total.cents + total.absent
  end,
  function(i)
    local sum = 0
    for j in upto(5) do sum = sum + j end
    for _, value in ipairs { i, 2, 3 } do sum = sum + value end
    for _, value in pairs { i, 2, 3 } do sum = sum + value end
    for word in ("one two"):gmatch "%a+" do sum = sum + #word end
    return sum
  end,
  function(i)
    for j = 1, 9 do
      local kept = function() return j end
      if kept() > i % 5 then break end
    end
    return select(2, pcall(count, i))
  end,
}
local function work(job, turns)
  local sum = 0
  for i = 1, turns do sum = sum + job(i) end
  return sum
end

for number, job in ipairs(jobs) do
  local calls, digest = 0, 0
  local function hook()
    calls, digest = calls + 1, digest * 31 + debug.getinfo(2, "l").currentline
  end
  debug.sethook(hook, "", 997)
  local sum = work(job, 8000)
  local seen, mask, period = debug.gethook()
  debug.sethook()
  print(number, sum, calls, digest, seen == hook, mask, period)

  local thread, slices = coroutine.create(work), 0
  probe.preempt(thread, 1009)
  repeat
    slices = slices + 1
    _, sum = coroutine.resume(thread, job, 8000)
  until coroutine.status(thread) == "dead"
  print(number, sum, slices > 100)
end

local turns = 0
debug.sethook(function() error("out of time", 0) end, "", 3000000)
local _, problem = pcall(function() while true do turns = turns + 1 end end)
debug.sethook()
print(problem, turns)

-- A test's jump closes a variable, and compiled code is left at that jump.
local closing_jump = [[
  for turn = 1, 2 do
    local function _() return turn end
    do
      local left = 60
      while left > 0 do
        left = left - 1
        left = left + 0
      end
    end
  end]]
local lines = 0
debug.sethook(function() lines = lines * 31 + debug.getinfo(2, "l").currentline end, "", 211)
for _ = 1, 50 do load(closing_jump)() end
debug.sethook()
print(lines)
