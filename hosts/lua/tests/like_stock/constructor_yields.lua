-- A table whose constructor is interrupted by a yield has its keys in the order of one that was made in one go.
local function order(t)
  local keys = {}
  for key in pairs(t) do keys[#keys + 1] = key end
  return table.concat(keys, " ")
end
local source = [[
  local pause, absent = ...
  return { a = 1, b = pause(2), c = absent, d = 4, e = absent, f = 6, g = 7, h = absent }]]
local differences = 0
for variant = 1, 12 do
  local renamed = source:gsub("([{,] )(%a) =", "%1%2" .. variant .. " =")
  local make = load(renamed)
  local expected = order(load(renamed)(math.abs))
  local function pause(value) return pcall(coroutine.yield, value) and value end
  for _ = 1, 1500 do
    local thread = coroutine.create(make)
    coroutine.resume(thread, pause)
    if order(select(2, coroutine.resume(thread))) ~= expected then differences = differences + 1 end
  end
end
print(differences)
