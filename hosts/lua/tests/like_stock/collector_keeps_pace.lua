-- Whatever a hot loop allocates, made or not, the collector comes round about as often as in stock.
local subject = ("word "):rep(20)
local loops = {
  unused_table = "local _ = {}",
  temporary = "local point = { x = i, y = 2 } total = point.x + point.y",
  closure = "local _ = function() return i end",
  joined = "local _ = subject .. i",
  capture_after_position = "local _, _ = subject:match('()(.*)', i % 9)",
}
local modes = _VERSION == "Lua 5.3" and { "restart" } or { "generational", "incremental" }
for _, mode in ipairs(modes) do
  collectgarbage(mode)
  for _, name in ipairs { "unused_table", "temporary", "closure", "joined", "capture_after_position" } do
    local wait = load(([[local subject, flag, total = ...
      for i = 1, 20000 do %s if not flag[1] then return true end end return false]]):format(loops[name]))
    local in_time = true
    for _ = 1, 100 do
      local flag = setmetatable({ {} }, { __mode = "v" })
      in_time = wait(subject, flag) and in_time
    end
    print(mode, name, in_time)
  end
end

if _VERSION == "Lua 5.3" then return end -- Its own backlog grows without bound.
collectgarbage("generational")
local waiting, most = 0, 0
local finalized = { __gc = function() waiting = waiting - 1 end }
for _ = 1, 100000 do
  setmetatable({}, finalized)
  waiting = waiting + 1
  most = math.max(most, waiting)
end
print(most < 1500)
