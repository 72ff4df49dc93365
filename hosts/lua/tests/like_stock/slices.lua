-- Several bytes at once, and substrings that are only compared, at every position in and around a string.
local mix, digest = dofile(arg[0]:match(".*/") .. "../digest.lua")
local subjects = { "", "n", "local", "a\0local\200", ("local "):rep(9) }
local comparands = { "", "n", "lo", "local", "a\0", ("local "):rep(8), 7, false }

local function bytes(text, first, last)
  local a, b, c = text:byte(first, last)
  mix(a, b, c)
  mix(text:byte(first, first + 3))
  mix((text:byte(first, last)))
  return text:byte(first, first + 1)
end

local function compare(text, first, last, other)
  mix(text:sub(first, last) == "local", text:sub(first, last) ~= "", "n" == text:sub(first, last))
  mix(text:sub(first) == other, other ~= text:sub(first, last))
  local kept = text:sub(first, last)
  if kept == "lo" then mix(1) else mix(kept) end
  mix((first > 0 and text:sub(first, last) or other) == "lo")
end

local positions = { math.mininteger, -60, math.maxinteger - 1, math.maxinteger, 48, 53, 54, 55 }
for position = -9, 10 do positions[#positions + 1] = position end
for _, text in ipairs(subjects) do
  for index, first in ipairs(positions) do
    for _, last in ipairs(positions) do
      mix(bytes(text, first, last))
      for skip = 0, 3 do compare(text, first, last, comparands[(index + skip * 2) % #comparands + 1]) end
    end
  end
  print(digest())
end
