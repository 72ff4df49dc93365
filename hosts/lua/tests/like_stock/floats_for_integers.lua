-- Floats serve as keys and as limits of loops, and integers as operands beside floats, until one comes that is unusual.
local unusual = { 0.5, -0.0, 2^53, 2^63, -2^63, 1e300, -1e300, math.huge, -math.huge, 0 / 0, 3, math.mininteger, false }
local mix, digest = dofile(arg[0]:match(".*/") .. "../digest.lua")

local shown = setmetatable({ 1, 2, 3 }, {
  __index = function(_, key) return math.type(key) end,
  __newindex = function(_, key) mix(key) end,
})
local bodies = {
  "list[x] = (list[x] or 0) + 1 return list[x], list[x + 1]",
  "list[x] = nil list[x + 1] = x return #list",
  "shown[x] = 1 return shown[x]",
  "local last for i = 1, x do last = i if i > 9 then break end end return last",
  "local last for i = 9, x + 0.5, -2 do last = i if i < -9 then break end end return last",
  "local last for i = -2, x - 0.5, #list % 3 + 1 do last = i if i > 9 then break end end return last",
  "local y = list[1] and x == 2 and 2 or x return y * 1.5, 0.25 - y, y / y, y ^ 2, y // 0.5, y % 2.5, y + y, -y",
  "return math.modf(x / 2), math.modf(x), math.deg(x), math.rad(x), math.asin(x / 4), math.acos(x / 4)",
}
for _, body in ipairs(bodies) do
  for _, odd in ipairs(unusual) do
    local run = load("local shown = ... return function(list, x) " .. body .. " end", "=body")(shown)
    local list = { 1, 2, 3, 4 }
    for turn = 1, 900 do
      local x = turn % 3 + 1.0
      if turn > 800 and turn % 2 == 0 then x = odd end
      mix(pcall(run, list, x))
    end
    for key = -1, 5 do mix(list[key]) end
    mix(odd == odd and list[odd])
  end
  print(digest())
end
