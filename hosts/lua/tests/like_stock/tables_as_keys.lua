-- Maps from tables, functions and coroutines, whose entries come, change and go, also through metatables and the collector.
local keys = {}
for index = 1, 40 do keys[index] = { index } end
local defaults = { [keys[1]] = 1000 }
local metatables = {
  false,
  { __mode = "k" },
  { __index = defaults },
  { __index = function(_, key) return key[1] end },
  { __newindex = function(map, key, value) rawset(map, key, value and value + 0.5) end },
}

local function count(map, key, other)
  map[key] = (map[key] or 0) + 1
  map[other] = map[key] % 7 < 6 and map[other] or nil
  return (map[key] or -1) + (map[other] or -2)
end

for _, metatable in ipairs(metatables) do
  local map, sum = setmetatable({}, metatable or nil), 0
  for step = 1, 20000 do
    sum = sum + count(map, keys[step % 40 + 1], keys[step * 7 % 13 + 1])
    if step % 1000 == 0 then
      for _, value in pairs(map) do sum = sum + value end
    end
  end
  print(sum)
end

for _, make in ipairs { function(n) return function() return n end end, function() return coroutine.create(print) end } do
  local map, others, sum = { [print] = 1, name = 2, 3, [("long"):rep(20)] = 4 }, { make(1), make(2), make(3) }, 0
  local raw_keys = { print, "name", "absent", 1, 2, ("long"):rep(20), others[1] }
  setmetatable(map, { __index = { absent = 5 } })
  for step = 1, 20000 do
    local key = others[step % 3 + 1]
    map[key] = (map[key] or 0) + 1
    sum = sum + map[key] + (rawget(map, key) or 0) + (rawget(map, step % 2 == 0 and "name" or "absent") or 0) + (rawget(map, step % 3) or 0)
    sum = sum + (rawget(map, raw_keys[step % #raw_keys + 1]) or 0)
    if step % 100 == 0 then map[key], map.name = nil, step % 200 == 0 and 2 or nil end
  end
  print(sum)
end

-- A young value that only an old map holds has to outlive collections.
local map, sum = {}, 0
for step = 1, 200000 do
  local key = keys[step % 40 + 1]
  sum = sum + (map[key] and map[key][1][1] or 0)
  map[key] = { { step } }
end
print(sum)
