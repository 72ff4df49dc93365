-- Random patterns, malformed ones too, find, match and replace the same things in hot code.
local seed = 7
local function any(list)
  seed = seed * 48271 % 2147483647
  return list[seed % #list + 1]
end
local PIECES = { "a", "b", ".", "%a", "%d", "%S", "%W", "%.", "[ab]", "[^a ]", "[a-c%d]", "[]a]", "[%]-]", "[a-]", "*", "+", "-",
  "?", "(", ")", "()", "(.)", "(%a+)", "^", "$", "%b()", "%f[%w]", "%1", "%", "[", " ", "\0", "\200", "%z", "%g", "",
  "%Z", "[%z ]", "[^%s%d]", "[%W_]", "[b-a]", "[\199-\201]", "[^%]]", "[^^]", "%\200", ".-", ".*" }
local SUBJECTS = { "", "a", "abc ab a", "(a(b)) 12.5 ]-", "aaa\0bbb\200 c", ("ab "):rep(20) .. "$^" }
local REPLACEMENTS = { "", "<%0>", "%1%%", "%2", "%", { a = "A", ab = false, b = 1.5, [2] = "two", [" "] = {} } }
local digest = 0
local function see(...)
  for i = 1, select("#", ...) do
    local text = tostring((select(i, ...))):gsub("^.*lua:", "")
    for at = 1, #text do digest = (digest * 31 + text:byte(at)) % 1000000007 end
  end
end
local function find(s, p, at) return s:find(p, at) end
local function match(s, p, at) return s:match(p, at) end
local function replace(s, p, with, most) return s:gsub(p, with, most) end
local function each(s, p)
  for first, second in s:gmatch(p) do see(first, second) end
end
for _ = 1, 1200 do
  local pattern = any(PIECES) .. any(PIECES) .. any(PIECES) .. any(PIECES)
  for _, subject in ipairs(SUBJECTS) do
    local at = any { 1, 1, 2, -2, 0, 9, 100, math.mininteger }
    see(pcall(find, subject, pattern, at))
    see(pcall(match, subject, pattern, at))
    see(pcall(replace, subject, pattern, any(REPLACEMENTS), any { 0, 1, 2, 99, 99 }))
    see(pcall(each, subject, pattern))
    see(subject:sub(at, any { -1, 0, 2, math.maxinteger }), subject:byte(at, 3))
  end
end
print(digest)

-- What may be left out, before what may not or before the end.
local LOOSE = { "%s*", "%s-", " ?", "[+-]?", "(%d*)", "()", "(.-)", "[%z]*", "%A*", "" }
for _ = 1, 1500 do
  local pattern = any { "", "^" } .. any(LOOSE) .. any(LOOSE) .. any(LOOSE) .. any { "$", "%d+", "%z", "%b()", "%f[%a]", "" }
  local subject = any { "", " ", "  a b  ", "-12 +3", "a\0 ", "1\0", "(x) \200" }
  see(find(subject, pattern, any { 1, 2, -1 }))
  see(replace(subject, pattern, "<%0>"))
  each(subject, pattern)
end
print(digest)

-- Back references, as lexers use them.
local TEXTS = { [['a"b' "c"]], "[==[ ]=] ]==] ]]", "abab aab", "", "aaaaaaa", "'open" }
for _ = 1, 300 do
  for _, pattern in ipairs { "(['\"]).-%1", "^%[(=*)%[.-%]%1%]", "(a*)(b?)%2%1", "(a+)%1$", "((a)b)%2", "()a%1", "(a%1)", "(a)%2", "%0" } do
    see(pcall(find, any(TEXTS), pattern, any { 1, 2 }))
    see(pcall(replace, any(TEXTS), pattern, "<%1>"))
  end
end
print(digest)

-- Since 5.4, gsub gives back the very string in which it has replaced nothing.
if _VERSION ~= "Lua 5.3" then
  local long, reused = ("a"):rep(600), 0
  for round = 1, 2000 do
    local result = replace(long, ".", { [round % 4 == 0 and "a" or "b"] = "a" })
    reused = reused + (("%p"):format(result) == ("%p"):format(long) and 1 or 0)
  end
  print(reused)
end
