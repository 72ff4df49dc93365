-- Tables that one trip makes and the next reads are whole, and shared as in stock, whenever something looks.
local Pair, Other = {}, { __index = { kind = "other" } }
Pair.__index = Pair
local function pair(x, y, class) return setmetatable({ x = x, y = y }, class or Pair) end
function Pair.__add(a, b) return pair(a.x + b.x, a.y + b.y) end
Other.__add = Pair.__add

local function two_that_trade_places(count)
  local a, b, alias = pair(0, 1), pair(1, 0.5), nil
  for turn = 1, count do
    a, b = b + pair(turn, 1), pair(a.x % 1000, a.y)
    alias = turn % 500 < 499 and a or b
  end
  return a.x, a.y, b.x, b.y, alias == a, alias == b
end

local function shape_changes(count)
  local state, kept, turn = { n = 0 }, {}, 0
  repeat
    turn = turn + 1
    if turn % 700 == 0 then kept[#kept + 1] = state end
    if turn % 900 == 0 then state = { n = state.n + 0.5, extra = turn } else state = { n = state.n + 1 } end
  until turn == count
  return state.n, state.extra, #kept, kept[1].n, kept[#kept].n
end

local function class_changes(count)
  local at, others = pair(0, 0), 0
  while at.x < count do
    at = pair(at.x + 1, at.kind or at.y, at.x % 1100 > 1000 and Other)
    others = others + (at.kind and 1 or 0)
  end
  return at.x, at.y, others, getmetatable(at) == Pair
end

local function list_grows(count)
  local node, length = nil, 0
  for turn in string.gmatch(("x"):rep(count), "()") do node = { turn, node } end
  while node do node, length = node[2], length + node[1] end
  return length
end

local function is_looked_at(count)
  local at, seen = pair(0, 0), nil
  local _, message = pcall(function()
    local own = pair(0, 0)
    for turn = 1, count do
      if turn == count - 9 then seen = select(2, debug.getlocal(1, 1)) end
      if turn == count - 5 then at = own; own.y = nil end
      own = own + pair(1, 2)
    end
  end)
  return seen.x, seen.y, at.x, message:match("attempt.*")
end

local function inner_loops(count)
  local total = pair(0, 0)
  for turn = 1, count // 4 do
    local at = pair(turn, 0)
    for step = 1, turn % 9 do
      at = at + pair(step, 1)
      if at.x % 97 == 0 then break end
    end
    total = total + at
  end
  return total.x, total.y
end

for _, run in ipairs { two_that_trade_places, shape_changes, class_changes, list_grows, is_looked_at, inner_loops } do
  for _, count in ipairs { 20000, 4499, 4500 } do print(run(count)) end
end
