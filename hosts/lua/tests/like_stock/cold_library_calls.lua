-- Once something has been compiled, the interpreter's own calls take shortcuts too, with the same results and errors.
local sum = 0
for i = 1, 1000000 do sum = sum + i % 7 end
print(sum)

local function try(...) print(pcall(...)) end
for _ = 1, 2 do
  try(string.find, "one two", "(%a+) ()(%a+)")
  try(string.find, "a.b", ".", 1, true, "ignored")
  try(string.find, "abc", "^b", 2)
  try(string.find, "", "^%z")
  try(string.find, 12345, 34)
  try(string.find, "abc", "[a")
  try(string.find, "abc")
  try(string.match, ("x"):rep(16), ("(.)"):rep(16))
  try(string.match, "abc", "%d", 10)
  try(string.match, "abc", "b", 1.5)
  local words = ("one two"):gmatch "(%a+)()"
  for count = 0, 6, 2 do try(words, table.unpack({}, 1, count)) end
  try(("abc"):gmatch "[a")
  try(("^a"):gmatch "^a")
  try(("x"):rep(16):gmatch(("(.)"):rep(16)))
  try(string.gmatch, "abc")
  try(string.gsub, "a b", "%a", { a = 1 })
  try(string.gsub, "a b", "%a", string.upper)
  try(string.gsub, "a b", "%a", function(word) return word == "b" and {} end)
  try(string.gsub, "a b", "%a", "%2")
  try(table.concat, { 1, 2.5, "x" }, ", ", 2)
  try(table.concat, { 1, {}, 3 })
  try(table.concat, setmetatable({}, { __index = function(_, key) return key end }), "", 1, 3)
  try(table.concat)
  local log = {}
  local watched = setmetatable({ 1, 2 }, { __newindex = function(t, key, value) log[key] = true rawset(t, key, value) end })
  for _, list in ipairs { {}, { 1, 2, 3 }, { 1, 2, 3, 4, [5] = 5 }, watched, setmetatable({}, { __len = function() return 2 end }) } do
    try(table.insert, list, "last")
    try(table.insert, list, 1, "first")
    try(table.insert, list, "2", "second")
    try(table.insert, list, 99, "far")
    try(table.insert, list, 1, 2, 3)
    try(table.insert, list)
    try(table.remove, list, 1)
    try(table.remove, list)
    try(table.remove, list, #list + 1)
    try(table.remove, list, 99)
    print(log[3], table.unpack(list, 0, 8))
  end
  try(table.insert, "list", 1)
  try(table.remove, {})
end

-- A pattern that is collected leaves its address to another.
local found = 0
for round = 1, 300 do
  for _ = 1, 3 do found = found + (("0123456789"):find("[" .. round % 10 .. "]") or 0) end
  collectgarbage()
end
print(found)

local quoted = {}
for round = 1, 3000 do
  quoted[round % 256 + 1] = ("%q"):format("a" .. string.char(round % 256) .. (round % 3 == 0 and "1" or ""))
end
print(table.concat(quoted))
