-- What scanners ask of string.find and tonumber, at every position and for every shape of a short numeral.
local digest = 0
local function note(...)
  local text = table.pack(...)
  for index = 1, text.n do
    text[index] = (math.type(text[index]) == "float" and "%a" or "%s"):format(text[index])
  end
  for _, byte in ipairs { table.concat(text, " "):byte(1, -1) } do digest = (digest * 31 + byte) % 1000000007 end
end

local subject = ' ab\0 "12.5"\\ \233x '
local patterns = { "%S", "^%S", '["\\]', "^%d+", "(%d)%.", "%a", "^[%z]", "x", "^x", "%a%d", "()b", "%b\"\"", "%d*", "." }
for _ = 1, 20 do
  for _, pattern in ipairs(patterns) do
    for position = -2, #subject + 2 do note(subject:find(pattern, position)) end
  end
end
print(digest)

local seed = 7
local function random(count)
  seed = seed * 48271 % 2147483647
  return seed % count + 1
end

for _ = 1, 20000 do
  local pieces = { random(3) == 1 and "-" or "" }
  for _ = 2, random(22) do pieces[#pieces + 1] = random(10) - 1 end
  for _ = 1, random(5) // 2 do table.insert(pieces, random(#pieces + 1), ".") end
  note(tonumber(table.concat(pieces)))
end
for _, text in ipairs { "", "-", ".", "-.", "-0.0", "-0", "1.", ".5", "9007199254740993.", "1.5\0" } do note(tonumber(text)) end
print(digest)
