-- Returns a function that writes a random Lua program from a seed. The program's loops get hot on values of one
-- kind, and then types, metatables, globals and upvalues change under them. It returns a digest of all that it
-- computed, errors included, which does not depend on addresses or on the order of string keys.

local PRELUDE = [[
local digest, fuel = 0, 0
local function mix(text)
  for i = 1, #text do digest = (digest * 31 + text:byte(i)) & 0xffffffffffff end
end
local function show(v)
  local kind = math.type(v) or type(v)
  if kind == "float" then return v ~= v and "nan" or ("%a"):format(v) end
  if kind == "table" then return "table" .. rawlen(v) end
  return kind == "function" and kind or tostring(v):gsub("%-nan", "nan")
end
local function see(...)
  digest = digest + select("#", ...)
  for i = 1, select("#", ...) do mix(show((select(i, ...)))) end
end
local function fold(t)
  local sum = 0
  for k, v in next, t do sum = sum + #show(k) * 7 + #show(v) end
  return sum
end
local function number(v) return type(v) == "table" and rawlen(v) or tonumber(v) or 1 end
local Base = { x = 7 }
Base.__index = Base
function Base:get(n) return self.x, n end
local Derived = setmetatable({ y = 0.5 }, Base)
Derived.__index = Derived
function Derived:get(n) return Base.get(self, n), self.y end
local Magic = {
  __index = function(_, k) if k == "get" then return Base.get end return number(k) end,
  __newindex = function(t, k, v) rawset(t, k, number(v)) end,
  __call = function(_, a, ...) return a, select("#", ...) end,
  __len = function() return 3 end,
  __eq = function(a, b) return rawlen(a) == rawlen(b) end,
  __lt = function(a, b) return number(a) < number(b) end,
  __le = function(a, b) return number(a) <= number(b) end,
  __concat = function(a, b) return number(a) + number(b) end,
  __unm = function(a) return -number(a) end,
  __close = function() digest = digest + 1 end,
}
for _, event in ipairs { "add", "sub", "mul", "div", "mod", "idiv", "band", "shl" } do
  Magic["__" .. event] = function(a, b) return number(a) - number(b) + #event end
end
local function upto(n) local i = 0 return function() i = i + 1 if i <= n then return i, i * 0.5 end end end
local function pause(...) if coroutine.isyieldable() then coroutine.yield() end return ... end
local math = { type = math.type, floor = math.floor, ceil = math.ceil, abs = math.abs, min = math.min,
  max = math.max, sqrt = math.sqrt, huge = math.huge, mininteger = math.mininteger, maxinteger = math.maxinteger }
local un, ui, us, ut = 1.5, 3, "up", { 1, 2, 3, x = 1 }
gn, gi, gs, gt = 2.5, 4, "global", { 4, 5, y = 2 }
]]

-- By kind: n number, i integer, s string, t table, a anything. In a template, $k is an expression of kind k.
local LITERALS = {
  i = { "0", "1", "2", "3", "7", "(-1)", "(-5)", "64", "255", "1000", "math.maxinteger", "math.mininteger", "(1<<53)" },
  n = { "0.5", "2.0", "(-0.0)", "(-3.25)", "1e308", "3", "1", "math.huge", "(2^53)", "(2^63)" },
  s = { '""', '"a"', '"x"', '"y"', '"10"', '"0x1p4"', '"one two  three"', '"k=v; (a(b))%"', '("long "):rep(9)', '"a\\0\\200"' },
  t = { "{}", "{ 1, 2, 3 }", "{ x = 1, y = 2 }", "{ 0.5, 'b', x = 2.5 }", "{ 1, nil, 3 }" },
  a = { "nil", "true", "false" },
}
local PATTERNS = { "%a+", "^(%w*)", "(%d)(%d?)", "o", "[^ ]+$", "%s*", "()e()", "%b()", "%f[%w]%w", "(.-) ", "[%]a-f]", "(o)%1", "." }
local EXPRESSIONS = {
  i = {
    "($i + $i)", "($i - $i)", "($i * $i)", "($i % 7)", "($i // 3)", "($i % -4)", "($i // ($i | 1))", "($i % ($i | 1))",
    "($i & $i)", "($i | $i)", "($i ~ $i)", "(~$i)", "(- $i)", "($i << $i)", "($i >> $i)", "($i >> 3)", "(1 << $i)", "($i - 0)",
    "(#$s)", "(#$t)", "math.abs($i)", "math.min($i, $i)", "math.max($i, $i, $i)", "($c and $i or $i)",
    "(($s):byte($k) or 0)", "select('#', $l)", "fold($t)", "(($s):find($p, $k) or 0)", "($s):len()",
  },
  n = {
    "$i", "($n + $n)", "($n - $n)", "($n * $n)", "($n / $n)", "($n % 2.5)", "($n // 0.5)", "($n ^ 2)", "(- $n)", "($n - 0)",
    "($n + 1)", "(2 * $n)", "math.sqrt($n)", "math.floor($n)", "math.ceil($n)", "math.abs($n)", "math.min($n, $n)",
    "math.max($n, $n)", "(tonumber($a) or 1.5)", "($c and $n or $n)", "number($a)", "(setmetatable($t, Magic) + $n)",
    "($n * setmetatable({}, Magic))",
  },
  s = {
    "($s .. $s):sub(-50)", "($s .. $i):sub(1, 60)", "($s):sub($k, $k)", "($s):sub($k)", "type($a)", "tostring($i)",
    "string.char($i & 127)", "('%d:%s'):format($i, $s):sub(1, 45)", "(($s):match($p) or 'none')", "($c and $s or $s)",
    "(($s):gsub($p, '<%0>'):sub(1, 44))", "(($s):gsub($p, { a = 1, o = 'O' }, $k))", "table.concat({ $i, $s }, ',')",
  },
  t = {
    "{ $a, $a }", "{ x = $a, y = $a, z = $n }", "{ $n, x = $n, [$k] = $a }", "{ $l }", "setmetatable({ x = $n }, Base)",
    "setmetatable({ $a }, Derived)", "($c and $t or $t)", "table.pack($l)",
  },
  c = {
    "($n < $n)", "($n <= $n)", "($i > 2)", "($n >= 1)", "($a == $a)", "($a ~= nil)", "($s == 'a')", "($s < $s)", "($n == $i)",
    "(not $a)", "($i % 3 == 0)", "($c and $c)", "($c or $c)", "($t == $t)", "rawequal($a, $a)", "($a == 1)",
  },
  a = {
    "$n", "$s", "$t", "$c", "($t)[$k]", "($t).x", "($t).y", "($t)[$s]", "($t)[$n]", "($a or $a)", "($a and $a)", "($f($l))",
    "rawget($t, $k)", "(select(2, $a, $l))", "(getmetatable($t) == Base)", "(setmetatable({}, Magic)[$k])",
  },
  k = { "1", "2", "3", "0", "(-2)", "($i % 6)", "($i & 15)" },
  l = { "$a", "$a, $a", "$i, $n, $s", "$f($i, $n)", "table.unpack($t, 1, $k)", "$a, ($s):byte(1, $k)", "($s):find($p)", "pause($a)" },
}
local STATEMENTS = {
  "see($l)", "see($a)", "$N = $n", "$I = $i", "$S = $s", "$T = $t", "$A = $a", "$I, $N = $i, $n", "$A, $A = $l",
  "$T[$k] = $a", "$T.x = $n", "$T.y = $a", "$T[$s] = $i", "do local t = $T t[#t % 20 + 1] = $n end", "$T[$k] = nil",
  "if #$T < 30 then table.insert($T, $a) end", "see(table.remove($T))", "table.insert({ 1, 2, 3 }, $i % 4 + 1, $a)",
  "if $c then $B end", "if $c then $B else $B end", "if $c then $B elseif $c then $B end", "$f($l)", "see(pcall($f, $l))",
  "see(setmetatable({ x = $a }, $c and Base or Derived):get($i))", "see(setmetatable({}, Magic)($l))",
  "do local closed <close> = setmetatable({}, Magic) $B end", "see(setmetatable({ $a }, Magic) < $n)",
  "do local t = { $i, $i, $i, $i } table.sort(t) see(table.unpack(t)) end", "setmetatable({}, Magic).x = $a",
  "if $c and $c and $c then error($s) end", "if $c and $c then return $l end", "if $c and $c then return $f($i, $n) end",
}
local LOOPS = {
  { "for %s = 1, $i %% 5 do", "i" }, { "for %s = $k, -3, -2 do", "i" }, { "for %s = 0.5, $k do", "n" },
  { "for %s = 1, 6, $i %% 3 + 1 do", "i" }, { "for _, %s in ipairs({ $n, $n, $n }) do", "n" },
  { "for %s in ipairs({ table.unpack($T, 1, 4) }) do", "i" }, { "for _, %s in pairs({ $a, $a, [7] = $a }) do", "a" },
  { "for %s in upto($k) do", "i" }, { "for %s in ($s):sub(1, 9):gmatch('%%a') do", "s" },
  { "for %s in next, { 1, 2 }, nil, setmetatable({}, Magic) do", "i" },
}
local UPSETS = {
  "un = $a", "ui = $n", "us = $i", "gi = $a", "gn = $s", "gt = setmetatable({}, Magic)", "setmetatable(ut, Magic)",
  "setmetatable(gt, Derived)", "Base.x = $a", "Derived.get = nil", "Base.__index = Magic.__index", "Derived.x = $n",
  "Magic.__add = Magic.__sub", "math.abs = math.floor", "math.min = function(a) return a end", "f1 = $f", "collectgarbage()",
  "for i = 1, 9 do ut['k' .. i] = i end", "debug.setupvalue(f1, 1, select(2, debug.getupvalue(f1, 1)))", "ui = 2.0", "gn = 1",
}

return function(seed)
  local state = seed * 0x9e3779b97f4a7c15 + 1
  local function random(n)
    state = state * 6364136223846793005 + 1442695040888963407
    return (state >> 33) % n + 1
  end
  local function any(list) return list[random(#list)] end

  local scope = { { "un", "n" }, { "ui", "i" }, { "us", "s" }, { "ut", "t" }, { "gn", "n" }, { "gi", "i" }, { "gs", "s" }, { "gt", "t" } }
  local functions, names, is_vararg = { "pause" }, 0, false
  local expand, block

  local function variable(kind)
    for _ = 1, 12 do
      local entry = scope[#scope + 1 - random(random(#scope))]
      if entry[2] == kind then return entry[1] end
    end
    return kind == "a" and "ga" or "g" .. kind
  end
  local function declare(kind)
    names = names + 1
    scope[#scope + 1] = { "v" .. names, kind }
    return "v" .. names
  end
  local function expression(kind, depth)
    if kind == "p" then return ("%q"):format(any(PATTERNS)) end
    if kind == "f" then return any(functions) end
    if kind == "l" and is_vararg and random(3) == 1 then return "..." end
    if LITERALS[kind] and random(400) == 1 then kind = "a" end
    if LITERALS[kind] and (depth <= 0 or random(4) == 1) then
      return random(4) == 1 and any(LITERALS[kind]) or variable(kind)
    end
    if depth < -2 then return "true" end
    return expand(any(EXPRESSIONS[kind]), depth - 1)
  end
  function expand(template, depth)
    return (template:gsub("%$(%a)", function(kind)
      if kind == "B" then return block(depth) end
      return kind:find("%u") and variable(kind:lower()) or expression(kind, math.min(depth, 2))
    end))
  end

  local function closure(name, depth)
    local outer, was_vararg = #scope, is_vararg
    is_vararg = random(4) == 1
    local head = ("function %s(%s, %s%s)"):format(name, declare("i"), declare("n"), is_vararg and ", ..." or "")
    local body = ("fuel = fuel - 1 if fuel < 0 then return 1 end\n%s\nreturn %s end"):format(block(depth), expression("l", 2))
    for index = #scope, outer + 1, -1 do scope[index] = nil end
    is_vararg = was_vararg
    return head .. " " .. body
  end
  local function statement(depth)
    local choice = random(depth > 0 and 14 or 10)
    if choice <= 3 then
      local kind = any { "i", "i", "n", "n", "s", "t", "a" }
      local value = expression(kind, 2)
      return ("local %s = %s"):format(declare(kind), value)
    elseif choice == 11 or choice == 12 then
      local loop = any(LOOPS)
      local head = expand(loop[1]:format("v" .. names + 1), 1)
      declare(loop[2])
      local text = head .. "\n" .. block(depth - 1) .. expand(random(4) == 1 and "\nif $c then break end end" or "\nend", 1)
      scope[#scope] = nil
      return text
    elseif choice == 13 then
      return expand("do local left = 3 " .. any { "while left > 0 and $c do left = left - 1 $B end",
        "repeat left = left - 1 $B until left < 1 or $c" } .. " end", depth - 1)
    elseif choice == 14 then
      local name = "c" .. names
      names = names + 1
      return ("local %s\nsee(%s(%s))"):format(closure(name, depth - 1), name, expand("$i, $n", 1))
    end
    local template
    repeat template = any(STATEMENTS) until depth > 0 or not template:find("$B", 1, true)
    return expand(template, template:find("$B", 1, true) and depth - 1 or 2)
  end
  function block(depth)
    local outer, lines = #scope, {}
    for index = 1, random(4) do lines[index] = statement(depth) .. ";" end
    for index = #scope, outer + 1, -1 do scope[index] = nil end
    return table.concat(lines, "\n")
  end

  local parts = { PRELUDE, ("collectgarbage(%s)"):format(any { "'incremental', 100, 400, 8", "'generational', 1", "'incremental', 200, 100, 13" }) }
  for index = 1, 3 do
    if random(3) == 1 then functions[#functions + 1] = "f" .. index end
    parts[#parts + 1] = "local " .. closure("f" .. index, 2)
    functions[#functions + 1] = "f" .. index
  end
  local turn = declare("i")
  parts[#parts + 1] = ("local function run(first) for %s = first, first + 7 do fuel = 12\n%s\n%s\nend end"):format(turn, block(2), expand("see(f3($i, $n))", 1))
  scope[#scope] = nil
  parts[#parts + 1] = "for round = 1, 14 do"
  for round = 7, 13, 2 do
    parts[#parts + 1] = ("if round == %d then pcall(function() %s end) end"):format(round, expand(any(UPSETS), 1))
  end
  parts[#parts + 1] = [[
  local function finish(ok, problem)
    see(ok, type(problem) == "string" and problem:gsub("^.*attempt to perform 'n.*", ""):gsub("^.* by zero", "") or nil)
  end
  if round % 5 == 0 then
    local thread, ok, problem = coroutine.create(run)
    repeat ok, problem = coroutine.resume(thread, round) until coroutine.status(thread) == "dead"
    finish(ok, problem)
  else
    finish(pcall(run, round))
  end
end
see(un, ui, us, gn, gi, gs, fold(ut), fold(gt))
return digest]]
  return table.concat(parts, "\n")
end
