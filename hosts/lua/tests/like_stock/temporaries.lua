-- Small tables that compiled code has not made yet are there, shared and complete, whenever something looks.
local Point = {}
Point.__index = Point
local function new(x, y)
  local self = setmetatable({}, Point)
  self.x, self.y, self.tag = x, y, nil
  return self
end
function Point.__add(a, b) return new(a.x + b.x, a.y + b.y) end
function Point:length() return self.x + self.y end
local kept, sum = {}, 0
for turn = 1, 600 do
  local step = turn < 500 and 1 or 0.5
  local a = new(turn, step) + new(1, 2)
  local pair = { a, { first = a, gone = turn % 3 == 0 and turn or nil, name = "n" .. turn % 4, flag = turn > 9 } }
  local alias = turn % 2 == 0 and a or new(0, 0)
  alias.x = alias.x * step
  if turn % 50 == 0 then kept[#kept + 1] = pair end
  if turn == 550 then Point.__newindex = function(t, key, value) rawset(t, key, value and value * 2) end end
  sum = sum + a:length() + pair[2].first.x + (pair[2].gone or 0)
  if turn == 590 then print(select(2, debug.getlocal(1, 10)).x) end
end
for _, pair in ipairs(kept) do
  local inner = pair[2]
  print(pair[1] == inner.first, getmetatable(pair[1]) == Point, pair[1].x, inner.gone, inner.name, inner.flag, #pair)
end
print(sum)
