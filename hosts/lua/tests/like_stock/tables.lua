-- Tables that compiled code fills have the borders and the order of traversal that the interpreter gives them.
local seed = 1
local function random(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end
local function fill()
  local digest = 0
  seed = 1
  for _ = 1, 1500 do
    local t = random(2) == 0 and {} or { 1, 2, nil, 4, 5, [9] = 9, [2.5] = true }
    for step = 1, 40 do
      local choice, key = random(8), random(24)
      if choice < 2 then t[#t + 1] = step
      elseif choice == 2 then t[key] = nil
      elseif choice == 3 then t[key / 2] = step
      elseif choice == 4 then table.insert(t, random(#t + 1) + 1, step)
      elseif choice == 5 then table.remove(t)
      elseif choice == 6 then t[key * 1000003 << 20], t[key > 5] = step, step
      else digest = digest + (t[key] and 1 or 0) end
      digest = (digest * 33 + #t) % 1000000007
    end
    for key in pairs(t) do digest = (digest * 33 + (tonumber(key) or 3) * 2 // 1) % 1000000007 end
  end
  return digest
end
-- A line hook keeps it interpreted. The borders of Lua 5.5 depend on the state's seed.
debug.sethook(function() end, "l")
local interpreted = fill()
debug.sethook()
print(fill() == interpreted)

local function keys(t)
  local list = {}
  for key in pairs(t) do list[#list + 1] = key end
  return table.concat(list, " ")
end
local function pass(value, collects)
  if collects then collectgarbage() end
  return value
end
local function build(bits, collects)
  return { alpha = bits & 1 == 0 or nil, beta = pass(1, collects), gamma = bits & 2 == 0 or nil, delta = 4,
    epsilon = bits & 4 == 0 or nil, zeta = 6, eta = 7, theta = 8 }
end
local orders, differences = {}, 0
debug.sethook(function() end, "l")
for bits = 0, 7 do orders[bits] = keys(build(bits)) end
debug.sethook()
for i = 1, 40000 do
  if keys(build(i % 8, i % 997 == 0)) ~= orders[i % 8] then differences = differences + 1 end
end
print(differences)
