-- To-be-closed variables close in order on every way out, also across a yield and inside a C function.
-- Since Lua 5.4.
local log, count = {}, 0
local function closer(name, pauses)
  return setmetatable({}, { __close = function(_, problem)
    count = count + 1
    if pauses then coroutine.yield() end
    log[#log % 7 + 1] = name .. tostring(problem)
  end })
end
local function body(i, pauses)
  local outer <close> = closer("outer", pauses)
  for k in next, { 1, 2, 3 }, nil, closer("loop") do
    local inner <close> = i % 2 == 0 and closer("inner") or nil
    if i % 5 == k then return outer ~= nil, k end
    if i % 97 == 0 then error("stop", 0) end
  end
  return i
end
for _, pauses in ipairs { false, true } do
  local sum = 0
  local function run()
    for i = 1, 3000 do sum = sum + select("#", pcall(body, i, pauses)) + #("ab"):rep(600):upper() end
    return "done"
  end
  local step = pauses and coroutine.wrap(run) or run
  repeat until step()
  print(sum, count, table.concat(log, " "))
end
