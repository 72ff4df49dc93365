-- Programs that do little but what compiling can hardly speed up. Usage: unfavourable.lua NAME
local programs = {}

function programs.collections()
  local sum = 0
  for i = 1, 80000 do
    sum = sum + #{ i, i }
    collectgarbage()
  end
  return sum
end

function programs.tracebacks()
  local function descend(depth)
    if depth == 0 then return debug.traceback("here"):find("descend") and 1 or 0 end
    return descend(depth - 1) + 1
  end
  local sum = 0
  for i = 1, 12000 do sum = sum + descend(i % 8) end
  return sum
end

function programs.errors()
  local function fail(n) error(n % 2 == 0 and "even" or { n }) end
  local sum = 0
  for i = 1, 1500000 do sum = sum + #select(2, pcall(fail, i)) end
  return sum
end

-- table.sort is what resumes it.
function programs.resumed_from_c()
  local compare = coroutine.wrap(function(a, b)
    while true do a, b = coroutine.yield(a < b) end
  end)
  local list = {}
  for i = 1, 150000 do list[i] = i * 48271 % 150001 end
  table.sort(list, compare)
  return list[777]
end

function programs.brief_coroutines()
  local sum = 0
  for i = 1, 500000 do
    local next_value = coroutine.wrap(function(n) return coroutine.yield(n + 1) end)
    sum = sum + next_value(i) + next_value(1)
  end
  return sum
end

function programs.protected_yields()
  local next_value = coroutine.wrap(function()
    for i = 1, math.huge do pcall(function() coroutine.yield(i % 7) end) end
  end)
  local sum = 0
  for _ = 1, 1500000 do sum = sum + next_value() end
  return sum
end

-- As a binding has them: the metamethods are C functions.
function programs.userdata_fields()
  local object = debug.setmetatable(io.stdin, { __index = rawequal, __newindex = rawequal })
  for _ = 1, 4000000 do object.x = object.y end
  return object.x
end

function programs.inherited_handler()
  local object = setmetatable({}, { __index = setmetatable({}, { __index = function() return 1 end }) })
  local sum = 0
  for _ = 1, 6000000 do sum = sum + object.missing end
  return sum
end

function programs.numerals()
  local sum = 0
  for _ = 1, 4000000 do sum = sum + "12" end
  return sum
end

function programs.loads()
  local sum = 0
  for i = 1, 100000 do sum = sum + load("local n = ... return n % 7 + " .. i % 100)(i) end
  return sum
end

print(programs[arg[1]]())
