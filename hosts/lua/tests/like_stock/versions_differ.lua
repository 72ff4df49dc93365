-- Where versions of Lua differ, compiled code does as its own version does.
local function last_of(f)
  local results
  for i = 1, 3000 do results = table.pack(pcall(f, i)) end
  for index = 1, results.n do results[index] = tostring(results[index]):gsub("0x%x+", "") end
  print(table.concat(results, " "))
end
local function keys(t)
  local found = {}
  for key in pairs(t) do found[#found + 1] = tostring(key) end
  return table.concat(found, ",")
end
local shared = 0
local function make() return function() return shared end end
local Ordered = { __lt = function(a, b) return a[1] < b[1] end }
local listed = setmetatable({ 1, 2 }, { __ipairs = function() return next, { "other" } end })
local callable = setmetatable({}, { __call = function() return debug.getinfo(1, "t").extraargs end })

collectgarbage("stop") -- It may forget a closure that could serve again.
last_of(function() return make() == make() end)
collectgarbage("restart")
last_of(function(i) return "10" + i, "3" * "4", "7" // 2, -"2", "0x10" | i end)
last_of(function(i) return setmetatable({ i }, Ordered) <= setmetatable({ 2 }, Ordered) end)
last_of(function() for _, value in ipairs(listed) do return value end end)
last_of(function() return select("#", pairs({})), (callable()) end)
last_of(function(i) return i / 7, 0.1 + i, 1e15 + i, 2 ^ 53 + i, 100 / i .. "", -1e-300 % 1e-300, (i / 3) ^ 2 end)
last_of(function(i)
  local turns = 0
  for _ = math.maxinteger - 2, math.maxinteger do turns = turns + 1 if turns == 5 then break end end
  for x = 0.1, i % 2, 0.3 do turns = turns + x end
  return turns
end)
last_of(function(i) for x = "1", i % 2 + 1 do return x end end)
last_of(function(i) for x = 2, 1, i - i do return x end end)
last_of(function(i)
  local t = {}
  for key = 1, 9 do t[key * 37], t[-key] = nil, key end
  t[true], t[false], t[0.5] = i, i > 5, false
  return keys(t), t[1 == 1], t[false] == true, not t[0.5]
end)
last_of(function()
  local t, lengths = {}, {}
  for key = 1, 40 do
    t[key * 7 % 41] = key % 5 ~= 0 or nil
    lengths[key] = #t
    if key == 20 then t = { table.unpack(t, 1, 41) } end
  end
  return table.concat(lengths, ",", 21)
end)
