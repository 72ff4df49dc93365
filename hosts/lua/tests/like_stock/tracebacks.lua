-- Inlined, tail-called and vararg frames all show in a traceback, with their locals.
local function leaf(i, ...)
  local doubled = i * 2
  if i % 2500 == 0 then
    print((debug.traceback("at " .. i):gsub("[^%s<]*/", "")), debug.getlocal(1, 2), debug.getlocal(1, -2))
    print(debug.getlocal(3, 2))
  end
  return doubled, ...
end
local function tail(i) return leaf(i, "a", "b") end
local function middle(i) local value, first = tail(i) return value + #first end
local Vector = {}
Vector.__add = function(a, b) return setmetatable({ n = a.n + middle(b) }, Vector) end
local function run()
  local total = setmetatable({ n = 0 }, Vector)
  for i = 1, 5000 do total = { total + i } total = total[1] end
  return total.n
end
print(run())
local function change(i) if i == 4000 then debug.setlocal(2, 1, "1.5") end end
local function changed()
  local step, sum = 1, 0
  for i = 1, 5000 do change(i) sum = sum + step end
  return sum
end
print(changed())
