-- Fields that are set to nil and filled again, and records that gain a list, end up where stock puts them.
local function layout(table_)
  local keys = {}
  for key in pairs(table_) do keys[#keys + 1] = key end
  return table.concat(keys, " ")
end

-- A metatable that loses and regains __index, by name and by a computed key, is heeded each time.
local meta, fallback, hits = { __index = false }, { found = 1 }, 0
local object = setmetatable({}, meta)
local function set_by_name(value) meta.__index = value end
local function set_by_key(value, key) meta[key] = value end
for round = 1, 6000 do
  local set = round % 4 < 2 and set_by_name or set_by_key
  set(nil, "__index")
  hits = hits + (object.found or 0)
  set(fallback, "__index")
  hits = hits + (object.found or 0)
end
print(hits)

-- A field that is nil again asks __newindex, and one that the collector has cleared is added anew.
local link, asked, sum = { next = 0, size = 0 }, 0, 0
local watched = { __newindex = function(table_, key, value) asked = asked + 1 rawset(table_, key, value) end }
for round = 1, 6000 do
  link.next = nil
  if round % 500 == 0 then collectgarbage() end
  if round == 4000 then setmetatable(link, watched) end
  link.next = { round }
  if round % 700 == 0 then collectgarbage() end
  sum = sum + link.next[1]
end
print(asked, sum)

-- Only a coroutine with a hook is sure to be interpreted, and string keys' places differ from run to run.
local function interpreted(action, ...)
  local thread = coroutine.create(action)
  debug.sethook(thread, function() end, "c")
  return select(2, assert(coroutine.resume(thread, ...)))
end

local function record_with_list(fields, elements)
  local made = {}
  for field = 1, fields do made["field" .. field * elements] = field end
  for index = 1, elements do made[index] = index end
  made.last = #made
  return layout(made)
end

local function all_layouts()
  local layouts = {}
  for fields = 0, 33 do
    for elements = 1, 20 do layouts[#layouts + 1] = record_with_list(fields, elements) end
  end
  return table.concat(layouts, "\n")
end

local compiled
for _ = 1, 4 do compiled = all_layouts() end
print(#compiled, compiled == interpreted(all_layouts))

-- A metatable that a constructor has only just made has the events that it names, and those that it gains.
local function two() return 2 end
local function events(round)
  local grown = { size = round }
  grown.__len = two
  local stored = {}
  setmetatable({}, { size = round, __newindex = stored }).key = 4
  return #setmetatable({}, grown) + #setmetatable({}, { __len = round % 2 == 0 and two or nil, size = round })
    + setmetatable({}, { __index = fallback }).found + stored.key
    + (setmetatable({}, { __eq = two }) == {} and 8 or 0)
end

local finalized, weak = 0, {}
local function count() finalized = finalized + 1 end
sum = 0
for round = 1, 4000 do
  sum = sum + events(round)
  setmetatable({}, { __gc = count })
  weak[round] = setmetatable({ {} }, { __mode = "v" })
end
collectgarbage()
collectgarbage()
print(sum, finalized, weak[3000][1])
