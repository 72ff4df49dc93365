-- Functions that table.sort and string.gsub call see the same arguments, frames and errors once they are hot.
local digest = 0
local function order(a, b)
  digest = digest * 31 + a.id * 7 + b.id
  return a.key < b.key
end
for size = 0, 90 do
  local list = {}
  for id = 1, size do list[id] = { id = id, key = id * 37 % 11 + (size > 80 and 0.5 or 0) } end
  table.sort(list, order)
  for _, item in ipairs(list) do digest = digest * 3 + item.id end
end
print(digest)

-- A long list, with numbers among its records, and which the order function shortens halfway.
local long, comparisons = {}, 0
for id = 1, 1500 do long[id] = id % 5 == 0 and id * 37 % 101 or { id * 37 % 101 } end
local function key(item) return type(item) == "table" and item[1] or item or -1 end
print(pcall(table.sort, long, function(a, b)
  comparisons = comparisons + 1
  if comparisons == 700 then for id = 1400, 1500 do long[id] = nil end long.rehash = collectgarbage() end
  return key(a) < key(b)
end))
for id = 1, 1500 do digest = digest * 3 + key(long[id]) end
print(digest, comparisons)

local function shuffled()
  local list = {}
  for index = 1, 60 do list[index] = index * 37 % 61 end
  return list
end
local calls, list
local function sort_with(upset)
  calls, list = 0, shuffled()
  return pcall(table.sort, list, function(a, b)
    calls = calls + 1
    return calls > 150 and upset() or a < b
  end)
end
print(sort_with(function() return true end))
print(sort_with(function() error(debug.traceback("here", 1):gsub("\n[^\n]*$", ""), 0) end))
print(sort_with(function() list[#list] = nil collectgarbage() end))
print(coroutine.wrap(sort_with)(coroutine.yield))
print(pcall(table.sort, { 3, 1, "x", 2 }))

local function replace(word, at)
  for other = 1, at == 700 and 600 or 0 do for _ = 1, 9 do word:find("[%a]" .. other) end end
  return at % 3 == 0 and at or at % 3 == 1 and word:upper() or at > 1400 and {} or nil
end
local text = ("one, two; six!"):rep(100)
for _ = 1, 5 do print(select(2, text:gsub("(%a*)()", replace, 400)), text:gsub("(%a+)()", replace):sub(-30)) end
print(pcall(string.gsub, text .. " a b c", "(%a+)()", replace))

local function nest(depth) return (("x"):gsub(".", function() return nest(depth + 1) end)) end
print(pcall(nest, 1))
