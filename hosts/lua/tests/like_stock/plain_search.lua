-- string.find of plain text, whose first byte is rare, common or at the very end.
local seed, digest = 5, 0
local function random(n)
  seed = seed * 48271 % 2147483647
  return seed % n
end
local function text(length, rarity)
  local bytes = {}
  for i = 1, length do bytes[i] = random(rarity) == 0 and "a" or random(2) == 0 and "b" or "\0" end
  return table.concat(bytes)
end
for _, rarity in ipairs { 2, 10, 100 } do
  for _ = 1, 60 do
    local subject = text(random(600), rarity)
    for _ = 1, 40 do
      local wanted = ("a"):rep(random(2)) .. text(random(6), 5)
      digest = (digest * 31 + (subject:find(wanted, random(#subject + 3), true) or 0)) % 1000000007
    end
  end
  print(digest)
end
