-- Named extra arguments, declared globals, external strings and code that stays in its buffer.
-- Since Lua 5.5.
local probe = require "probe"
local function pick(key, ...rest) return rest[key], rest.n end
local function change(first, ...rest)
  rest[1], rest.n = first, rest.n + 1
  return ...
end
local function declare() global declared = 1 end
local keys = { 1, 2.0, 3, 0, "n", "x", 1.5 }
local sum = 0
for i = 1, 20000 do
  local value, count = pick(keys[i % #keys + 1], i, 7)
  sum = sum + (value or 100) + count + select("#", change(i, 1, 2)) + change(i, 0)
  if i < 19999 then declared = nil end
  if not pcall(declare) then print(i, "declared twice") end
end
print(sum, collectgarbage("count") < 2000)

local external, same = probe.external_string(), 0
local names = { "name", external, "other", ("long"):rep(20) }
for i = 1, 20000 do
  local text, t = names[i % 4 + 1], { name = 1 }
  t[text] = (t[text] or 0) + 1
  same = same + t.name + (text == "name" and 1 or 0) + (names[1] == text and 1 or 0) + (rawequal(text, "name") and 1 or 0)
    + text:byte(2) + (("my name"):find(text) or 0) + (({ [text] = 5 }).name or 0)
end
print(same)

for offset = 0, 4, 4 do
  local spin = probe.load_fixed(string.dump(load "local n = 0 for i = 1, ... do n = n + i end return n"), offset)
  print(spin(300000), #string.dump(spin))
end
