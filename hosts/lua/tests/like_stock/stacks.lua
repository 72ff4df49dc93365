-- Lists that grow and shrink at their end. With holes in them, `#` shows where each search was left.
local mix, digest = dofile(arg[0]:match(".*/") .. "../digest.lua")
local seed = 11
local function random(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end

local measured = { __len = function() return 2 end }
for round = 1, 120 do
  local list = round % 5 == 0 and { [-1] = round, [0] = "zero" } or {}
  if round % 17 == 0 then setmetatable(list, measured) end
  for step = 1, 600 do
    if random(100) < (step // 75 % 2 == 0 and 70 or 25) then
      table.insert(list, step % 3 == 0 and { step } or step)
    else
      local last = table.remove(list)
      mix(type(last) == "table" and last[1] or last)
    end
    -- Lua 5.5 searches among nodes at random.
    if round % 2 == 0 and _VERSION < "Lua 5.5" and random(40) == 0 then list[random(12) + 1] = nil end
    if random(3) == 0 then mix(#list) end
  end
  if round % 20 == 0 then print(digest()) end
end
