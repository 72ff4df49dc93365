-- A hot function dumps to the same bytes as before, and shows the same lines and locals.
local function outer(n, ...)
  local sum = select("#", ...)
  local function inner(x) return x * 2 end
  for i = 1, n do
    while sum % 5 ~= 0 do sum = sum + 1 end
    sum = sum + inner(i)
  end
  return sum
end
local function lines(f)
  local list = {}
  for line in pairs(debug.getinfo(f, "L").activelines) do list[#list + 1] = line end
  table.sort(list)
  return table.concat(list, " ")
end
local full, stripped = string.dump(outer), string.dump(outer, true)
for _ = 1, 3000 do outer(300) end
print(full == string.dump(outer), stripped == string.dump(outer, true), #stripped, lines(outer))
print(load(string.dump(outer))(10), debug.getlocal(outer, 1), pcall(string.dump, print))
local bare = load(stripped)
for _ = 1, 3000 do bare(30) end
print(bare(10), string.dump(bare, true) == stripped)
