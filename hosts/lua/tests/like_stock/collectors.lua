-- Under both collectors, young objects stored into old tables, upvalues and metatables stay alive.
local function churn()
  local old, holders, intact = {}, {}, 0
  for i = 1, 64 do
    local held = { i }
    holders[i] = function(new) if new then held = new end return held end
    old[i] = { field = false }
  end
  for i = 1, 40000 do
    local slot = i % 64 + 1
    local entry = old[slot]
    if entry.field and entry.field[1] == i - 64 and entry[1] == "text " .. i - 64 and
      holders[slot]()[1] == i - 64 and getmetatable(entry).stamp() == i - 64 then
      intact = intact + 1
    end
    entry.field, entry[1] = { i }, "text " .. i
    holders[slot]({ i })
    setmetatable(entry, { stamp = function() return i end })
  end
  return intact
end
local modes = _VERSION == "Lua 5.3" and { { "setpause", 100 }, { "setpause", 200 } }
  or { { "incremental", 100, 10, 8 }, { "generational", 5 }, { "incremental", 200, 100, 13 } }
for _, mode in ipairs(modes) do
  collectgarbage(table.unpack(mode))
  print(churn(), collectgarbage("count") < 4000)
end
collectgarbage("stop")
print(churn(), collectgarbage("count") > 4000)
