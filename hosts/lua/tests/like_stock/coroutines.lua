-- Hot coroutines pass values, fail, recover, nest and end as interpreted ones do.
local function relay(...) return coroutine.yield(...) end
local lazy = setmetatable({}, { __index = function(_, key) return relay(key) end, __lt = function() return relay(0) end })
local function unguarded(last)
  local sum = 0
  for turn = 1, last do
    local list = { relay(turn, sum) }
    sum = sum + #list + select("#", relay()) + lazy[turn] + (lazy < 1 and 1 or 0)
    local ok, value = pcall(function() return relay(turn) // (turn % 9) end)
    sum = sum + (ok and value or 100)
    for step in relay, turn do sum = sum + step break end
  end
  if last % 4 == 0 then error("late " .. sum) end
  return table.unpack({ sum }, 1, last)
end
-- Lua 5.3 closes nothing.
local body = (load [[
  local unguarded = ...
  return function(last)
    local guard <close> = setmetatable({}, { __close = function(_, problem) last = problem end })
    return unguarded(last)
  end]] or function(plain) return plain end)(unguarded)
local close = coroutine.close or coroutine.status
for last = 1, 60 do
  local thread, step, total = coroutine.create(body), coroutine.wrap(body), 0
  repeat
    local got = table.pack(coroutine.resume(thread, last, total))
    total = total + got.n + (tonumber(got[2]) or 0)
    local ok, value = pcall(step, last)
    if last > 55 and not ok then print(value) end
  until coroutine.status(thread) == "dead"
  if last > 55 then print(total, debug.traceback(thread), close(thread)) end
end

local function nest(depth) return coroutine.wrap(nest)(depth + 1) end
print(#select(2, pcall(nest, 1)))
local function resume_self() return coroutine.resume(coroutine.running()) end
for turn = 1, 200 do
  local ok, inner, problem = coroutine.resume(coroutine.create(resume_self))
  if turn == 200 then print(ok, inner, problem, pcall(relay, 1)) end
end
