-- string.pack and string.unpack give stock's values and errors, for seeded formats, values and positions.
local seed = 1
local function pick(list)
  seed = (seed * 1103515245 + 12345) % 2147483648
  return list[(seed >> 8) % #list + 1]
end
local integers = { 0, 1, -1, 127, 128, -128, -129, 255, 256, 65535, -32769, 1 << 31, 1 << 40, math.mininteger, 2.0, "7" }
local floats = { 0.0, -0.0, 1.5, 0.1, 1e300, -math.huge, 3, (1 << 53) + 1 }
local texts = { "", "a", "abc", "a\0b", ("long"):rep(70), 12 }
local options = {}
for values, names in pairs { [integers] = "b B h H l L j J T i I i1 I1 i3 I3 I4 i7 I7 i8 I8 i9 i0 i17", [floats] = "f d n",
  [texts] = "s s1 s2 s8 z c0 c1 c3 c c300", [false] = "< > = x !4 Xi4 ?" } do
  for name in names:gmatch "%S+" do options[#options + 1] = { name = name, values = values } end
end
table.sort(options, function(a, b) return a.name < b.name end)

local packed = 0
local note, digest = dofile(arg[0]:match(".*/") .. "../digest.lua")
local function pack(...) return (string.pack(...)) end
local function unpack(...) return table.pack(string.unpack(...)) end
local function try_unpack(...)
  local ok, results = pcall(unpack, ...)
  if ok then note(table.unpack(results)) else note(results) end
end

for round = 1, 20000 do
  local format, values = pick { "", "<", ">", "> " }, {}
  for _ = 1, pick { 0, 1, 1, 1, 2, 3 } do
    local option = pick(options)
    format = format .. option.name
    if option.values and round % 50 ~= 0 then values[#values + 1] = pick(option.values) end
  end
  local ok, bytes = pcall(pack, format, table.unpack(values))
  note(bytes)
  packed = packed + (ok and 1 or 0)
  try_unpack(format, bytes)
  try_unpack(format, bytes:sub(1, -2))
  try_unpack(format, "\2\0\255\128" .. bytes, pick { 1, 2, 5, -3, 4 + #bytes, 5 + #bytes, 6 + #bytes })
  if round % 2000 == 0 then print(round, packed, digest()) end
end
for count = 15, 25 do try_unpack(("B"):rep(count), ("\7"):rep(30)) end
print(digest())
