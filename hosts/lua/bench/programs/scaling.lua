-- Programs with very many of something, on which neither time nor memory may grow faster than in stock.
-- Usage: scaling.lua NAME
local programs = {}

local function suspended_coroutines(count)
  local threads = {}
  for index = 1, count do
    threads[index] = coroutine.create(function() coroutine.yield() end)
    coroutine.resume(threads[index])
  end
  return threads
end

-- Each function that gets hot could have frames on any of them.
function programs.idle_coroutines()
  local idle, functions, sum = suspended_coroutines(20000), {}, 0
  for index = 1, 200 do
    functions[index] = load("local sum = 0 for i = 1, ... do sum = sum + i % " .. index + 1 .. " end return sum")
  end
  for _ = 1, 200 do
    for _, step in ipairs(functions) do sum = sum + step(1000) end
  end
  return sum, #idle
end

-- They do not fit the processor's caches.
function programs.sorted_records()
  local records, seed = {}, 1
  for index = 1, 300000 do
    seed = (seed * 48271) % 2147483647
    records[index] = {rank = seed % 10000, serial = index}
  end
  table.sort(records, function(a, b) return a.rank < b.rank or a.rank == b.rank and a.serial < b.serial end)
  return records[1].serial, records[#records].serial
end

function programs.hooked_coroutine()
  local idle, sum = suspended_coroutines(100000), 0
  debug.sethook(idle[50000], function() end, "", 1000)
  for i = 1, 100000000 do sum = sum + i % 3 end
  return sum
end

-- A router, which tries its patterns in turn.
function programs.patterns()
  local routes, matched = {}, 0
  for index = 1, 400 do routes[index] = "^/api/v1/res" .. index .. "/([^/]+)/([%w%-_]+)/(%d+)$" end
  for _ = 1, 5000 do
    for _, route in ipairs(routes) do
      if ("/api/v1/res7/user/a-b/12"):match(route) then matched = matched + 1 end
    end
  end
  return matched
end

-- Batches of ever longer strings, of which one in a hundred is kept.
function programs.growing_sizes()
  local kept = {}
  for size = 16, 400, 32 do
    local batch = {}
    for i = 1, 20000000 // (size + 30) do
      batch[i] = ("x"):rep(size) .. i
      if i % 100 == 0 then kept[#kept + 1] = batch[i] end
    end
    batch = nil
    collectgarbage()
  end
  return #kept
end

function programs.small_then_large()
  local pairs_of, list = {}, nil
  for i = 1, 1000000 do pairs_of[i] = { i, i } end
  pairs_of = nil
  collectgarbage()
  for i = 1, 100000 do list = { ("x"):rep(1000) .. i, list } end
  return #list
end

print(programs[arg[1]]())
