-- Compiled callers go on after a callee that had to be interpreted, whatever that callee does.
local function fresh(source) return assert(load("local n = ... " .. source)) end
local function count(...) return select("#", ...) end

local function inner(callee, n)
  local kept = n * 2
  local first, second = callee(n)
  callee(n)
  return kept + (first or 0) + (second or 0) + count(callee(n)) + ((callee(n)) or 0)
end

local function outer(callee, n)
  local made = { n = n, result = inner(callee, n), last = n }
  return made.result + made.last
end

local warm = fresh "return n, 1"
local function total_with(source)
  local total = 0
  for n = 1, 3000 do total = total + outer(n % 500 == 0 and fresh(source) or warm, n) end
  return total
end

function deep(n) return n == 0 and 0 or 1 + deep(n - 1) end
print(total_with "")
print(total_with "return n, n, n")
print(total_with "return deep(n * 5)")
print(total_with "collectgarbage() return n")
print(total_with "return #debug.traceback() * 0 + debug.getinfo(2, 'l').currentline")
print(total_with "return (function(...) return ... end)(n, 2)")
print(total_with "debug.setlocal(2, 3, 0.5)")
print(pcall(total_with, "if n > 2000 then error('stop', 2) end"))

local resume, yields = coroutine.wrap(total_with), 0
local result = resume "return coroutine.yield('yielded')"
while result == "yielded" do
  yields = yields + 1
  result = resume(yields, 3)
end
print(yields, result)

lines = {}
print(total_with [[if n == 2500 and #lines == 0 then
  debug.sethook(function(_, line) lines[#lines + 1] = line if #lines == 30 then debug.sethook() end end, "l")
end]], table.concat(lines, " "))

-- They take none of the levels of C calls that Lua allows.
deepest = 0
function again()
  deepest = deepest + 1
  outer(fresh(("if deepest == %d and not stopped then stopped = not pcall(again) or stopped end"):format(deepest)), 1)
end
again()
print(deepest)
