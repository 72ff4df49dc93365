-- Returns a function that writes a random Lua program from a seed. The program's loops get hot on values of one
-- kind, and then types, metatables, globals, upvalues and library functions change under them. It shows all that
-- it computes, errors included, to `see` (run_random.lua), and nothing that depends on addresses, on the order of
-- string keys or on when the collector ran. Each statement has a line of its own, for shrinking.

-- The __concat calls nothing, since Debian's 5.4.4 may crash by itself if the stack moves during one.
local PRELUDE = [[
local see, fold, number, repeats, measure = ...
local fuel, unfinalized, close = 0, 0, coroutine.close or type
local function pause(...) if coroutine.isyieldable() then coroutine.yield(...) end return ... end
local Base = { x = 7 }
Base.__index = Base
function Base:get(n) return self.x, n end
local Derived = setmetatable({ y = 0.5 }, Base)
Derived.__index = Derived
function Derived:get(n) return Base.get(self, n), self.y end
local Magic = {}
function Magic.__index(_, k) if k == "get" then return Base.get end return number(k) end
function Magic.__newindex(t, k, v) rawset(t, k, number(v)) end
function Magic.__call(_, a, ...) return a, select("#", ...) end
function Magic.__len() return 3 end
function Magic.__eq(a, b) return rawlen(a) == rawlen(b) end
function Magic.__lt(a, b) return number(a) < number(b) end
function Magic.__le(a, b) if number(a) <= number(b) then return 0 end end
function Magic.__concat(a, b) return a == 1 and 2.5 or b == 1 and 3 or fuel end
function Magic.__unm(a) return -number(a) end
function Magic.__bnot(a) return rawlen(a), 2 end
function Magic.__close(_, problem) see(problem) end
function Magic.__tostring(a) return "magic" .. rawlen(a) end
function Magic.__pairs(t) return next, { rawlen(t), 2 } end
for event in ("add sub mul div mod idiv pow band bor bxor shl shr"):gmatch("%a+") do Magic["__" .. event] = function(a, b) return number(a) - number(b) + #event end end
local Vector = {}
Vector.__index = Vector
function Vector.new(x, y) local self = setmetatable({}, Vector) self.x = x self.y = y self.name = "vector" return self end
function Vector.__add(a, b) return setmetatable({ x = a.x + b.x, y = a.y + b.y }, Vector) end
function Vector.__mul(a, k) if type(k) == "table" then return a end return Vector.new(a.x * k, a.y) end
function Vector.__unm(a) return a.y > 2 and a or Vector.new(-a.x, a.y) end
function Vector:sum() return self.x + self.y, self end
local Finalized = { __gc = function() unfinalized = unfinalized - 1 end }
local function doomed(t) unfinalized = unfinalized + 1 return setmetatable(t, Finalized) end
local weak, ephemeral = setmetatable({}, { __mode = "v" }), setmetatable({}, { __mode = "k" })
local function upto(n) local i = 0 return function() i = i + 1 if i <= n then return i, i * 0.5 end end end
local function generate(n) return coroutine.wrap(function() for i = 1, n do pause(i, n) end end) end
local function sorted(t, ...) table.sort(t, ...) return t end
local function grown(n, step) local t = {} for i = 1, n do t[i * step] = i end return t end
local un, ui, us, ut, um = 1.5, 3, "up", { 1, 2, 3, x = 1 }, setmetatable({ 1 }, Magic)
gn, gi, gs, gt, gm = 2.5, 4, "global", { 4, 5, y = 2 }, setmetatable({}, Magic)]]

-- By kind: n number, i integer, s string, t table, m table with metamethods, a anything; then c condition, k small
-- integer, l list, f function and F a function written there. In a template, $k is an expression of kind k, $N, $I
-- and so on are variables, $B is a block, and $e is an event. The kinds in WORDS are picked from a list.
local LITERALS = {
  i = { "0", "1", "2", "3", "7", "(-1)", "(-5)", "64", "255", "1000", "math.maxinteger", "math.mininteger", "(1<<53)", "(1<<32)" },
  n = { "0.5", "2.0", "(-0.0)", "(-3.25)", "1e308", "3", "1", "math.huge", "(2^53)", "(2^63)", "(-2^63)", "0.1", "1e15", "2.675", "1e-5" },
  s = { '""', '"a"', '"x"', '"y"', '"10"', '"0x1p4"', '"one Two  three"', '"k=v; (a(b))%"', '("long "):rep(9)', '"a\\0\\200"' },
  t = { "({})", "({ 1, 2, 3 })", "({ x = 1, y = 2 })", "({ 0.5, 'b', x = 2.5 })", "({ 1, nil, 3 })" },
  m = { "setmetatable({}, Magic)", "setmetatable({ 1, 2 }, Magic)" },
  a = { "(nil)", "(true)", "(false)" },
}
local WORDS = {
  p = { "'%a+'", "'^(%w*)'", "'(%d)(%d?)'", "'o'", "'[^ ]+$'", "'%s*'", "'()e()'", "'%b()'", "'%f[%w]%w'", "'(.-) '", "'[%]a-f]'", "'(o)%1'", "'.'", "''" },
  e = { "__index", "__newindex", "__call", "__len", "__eq", "__lt", "__le", "__unm", "__add", "__mul", "__close", "__shl" },
  o = { "+", "-", "*", "/", "%", "//", "^", "&", "|", "~", "<<", ">>", ".." },
  r = { "<", "<=", ">", ">=", "==", "~=" },
  d = { "%d", "%5d", "%-4d|", "%03d", "%x", "%04X", "%+d", "%i", "%.3d", "%s", "%8s", "%.1f" },
  g = { "%.2f", "%f", "%8.3f", "%.0f", "%-7.1f|", "%g", "%.14g", "%s", "%06.1f", "%e", "%.9f" },
  y = { "math.abs", "math.floor", "math.min", "math.sqrt", "math.random", "string.sub", "string.byte", "string.len", "string.upper", "table.insert",
    "table.remove", "table.unpack", "type", "select", "rawget", "tostring", "tonumber", "getmetatable", "assert", "math.type" },
}
local EXPRESSIONS = {
  i = {
    "($i + $i)", "($i - $i)", "($i * $i)", "($i % 7)", "($i // 3)", "($i % -4)", "($i // ($i | 1))", "($i % ($i | 1))",
    "($i & $i)", "($i | $i)", "($i ~ $i)", "(~$i)", "(- $i)", "($i << $i)", "($i >> $i)", "($i >> 3)", "(1 << $i)", "($i - 0)",
    "(#$s)", "(#$t)", "math.abs($i)", "math.min($i, $i)", "math.max($i, $i, $i)", "($c and $i or $i)", "($i + '10')", "(#$m)",
    "(($s):byte($k) or 0)", "select('#', $l)", "fold($t)", "(($s):find($p, $k) or 0)", "($s):len()", "rawlen($t)", "(~$m)",
    "math.random(9)", "math.random(-3, $i >> 1)", "(math.tointeger($n) or 0)", "math.fmod($i, $i | 1)", "($k * 1.0 | 0)",
  },
  n = {
    "$i", "($n + $n)", "($n - $n)", "($n * $n)", "($n / $n)", "($n % 2.5)", "($n // 0.5)", "($n ^ 2)", "(- $n)", "($n - 0)",
    "($k ^ $k)", "($n + 1)", "(2 * $n)", "math.sqrt($n)", "math.floor($n)", "math.ceil($n)", "math.abs($n)", "math.min($n, $n)", "($n ^ 0.5)",
    "math.max($n, $n)", "(tonumber($a) or 1.5)", "($c and $n or $n)", "number($a)", "($m $o $n)", "($n $o $m)", "($m $o $m)", "(- $m)",
    "($n % ($n + 0.0))", "($n // ($n + 0.0))", "('0x10' * $n)", "math.sin($n)", "math.cos($n)", "math.exp($n)", "math.log($n)",
    "math.random()", "math.fmod($n, 1.5)", "(math.modf($n))", "math.atan($n, $n)", "math.atan($n)", "math.tan($n)",
  },
  s = {
    "($s .. $s):sub(-50)", "($s .. $i):sub(1, 60)", "($s):sub($k, $k)", "($s):sub($k)", "type($a)", "tostring($i)", "tostring($m)",
    "string.char($i & 127)", "('%d:%s'):format($i, $s):sub(1, 45)", "(($s):match($p) or 'none')", "($c and $s or $s)",
    "(($s):gsub($p, '<%0>'):sub(1, 44))", "(($s):gsub($p, { a = 1, o = 'O' }, $k))", "table.concat({ $i, $s }, ',')",
    "(($s):gsub($p, function(a, b) return $c and b or $c and #(a .. '') end):sub(1, 44))", "($s):upper()", "($s):lower()", "($s):reverse()",
    "($s):rep($k % 3, $s):sub(1, 50)", "('$d'):format($i)", "('$g'):format(number($n))", "(number($n) .. '')", "(math.type($n) or '')",
  },
  t = {
    "({ $a, $a })", "({ x = $a, y = $a, z = $n })", "({ $n, x = $n, [$k] = $a })", "({ $l })", "({ w = nil, x = $c and $n or nil, y = $a, z = nil })", "setmetatable({ x = $n }, Base)",
    "setmetatable({ $a }, Derived)", "($c and $t or $t)", "table.pack($l)", "grown($k, $k | 1)", "doomed({ $a })", "sorted({ $i, $i, 5, $k })",
    "sorted({ 3, 1.0, $k, 1, 2.5, $k }, function(a, b) return a $r b end)", "sorted(grown(9, 1), function(a, b) return a % 3 > b % 3 and $c end)",
    "sorted({ number($n), 2.0, $k, 2 })", "table.move($t, 1, $k, 2, {})", "table.move(grown(8, 1), $k, $k, $k)", "Vector.new($n, $n)", "(Vector.new($n, $i) * $n + Vector.new(1, 2))",
  },
  m = { "setmetatable({ $a }, Magic)", "($c and $m or $m)", "setmetatable({}, { __index = $m, $e = $F })" },
  c = {
    "($n $r $n)", "($n < $n)", "($i > 2)", "($n >= 1)", "($a == $a)", "($a ~= nil)", "($s == 'a')", "($s $r $s)", "($n == $i)",
    "(not $a)", "($i % 3 == 0)", "($c and $c)", "($c or $c)", "($t == $t)", "rawequal($a, $a)", "($a == 1)", "($m $r $m)", "($m $r 2)",
    "(($s):sub($k, $k) == 'on')", "(($s):sub($k) ~= $S)", "($A == ($s):sub(1, $k))",
  },
  a = {
    "$n", "$s", "$t", "$c", "$t[$k]", "$t.x", "$t.y", "$t[$s]", "$t[$n]", "$t[$i]", "({ [ut] = $a, [gm] = 1 })[$t]", "($a or $a)", "($a and $a)", "($f($l))", "$m.x",
    "rawget($t, $k)", "(select(2, $a, $l))", "(getmetatable($t) == Base)", "$m[$k]", "(select($k % 3 + 1, $l, $l))", "$m[$s]", "(next({ $a }))",
  },
  k = { "1", "2", "3", "0", "(-2)", "($i % 6)", "($i & 15)" },
  l = {
    "$a", "$a, $a", "$i, $n, $s", "$f($i, $n)", "table.unpack($t, 1, $k)", "$a, ($s):byte(1, $k)", "($s):find($p)", "pause($a)",
    "pcall($f, $i, $n)", "$m($a, $a)", "math.modf($n)", "assert($i, $a)",
  },
}
local STATEMENTS = {
  "see($l)", "see($a)", "$N = $n", "$I = $i", "$S = $s", "$T = $t", "$A = $a", "$I, $N = $i, $n", "$A, $A = $l", "$N = $M $o $n",
  "$T[$k] = $a", "$T.x = $n", "$T.y = $a", "$T[$s] = $i", "do local t = $T t[#t % 20 + 1] = $n end", "$T[$k] = nil", "$T[$i] = $k",
  "if #$T < 30 then table.insert($T, $a) end", "see(table.remove($T))", "table.insert({ 1, 2, 3 }, $i % 4 + 1, $a)", "rawset($T, $k, $a)",
  "if $c then $B end", "if $c then $B else $B end", "if $c then $B elseif $c then $B end", "$f($l)", "see(pcall($f, $l))",
  "see(setmetatable({ x = $a }, $c and Base or Derived):get($i))", "see($m:get($l))", "$m.x = $a", "$m[$k] = $a",
  "do local closed <close> = $m; $B end", "see(xpcall($F, function(problem) return tostring(problem):sub(1, 9) end, $i, $n))",
  "if $c and $c then error($c and $s or $t, $k % 3) end", "if $c and $c and $c then return $l end", "if $c and $c then return $f($i, $n) end",
  "do local t = setmetatable({}, Base) t.a = $a t.b = $n t.x = $i t[1] = $a t.d = $s t.e = $a see(fold(t), t.x, t.b) end",
  "do local p = { x = $n, y = $t } local q = p if $c then q = { x = p, y = $i } elseif $c then $A = p end p.x = $a see(q.x, q.y, p.x, q.z) end",
  "do local p, q = Vector.new($n, 1), Vector.new(0.5, $i) for _ = 1, $k + 3 do p, q = q + p, $c and p or p * 2 $B end see(p:sum(), q.y, p == q) end",
  "do local p, left = { $a, n = 0 }, 5 repeat $B p = { p[1], n = p.n + $n } left = left - 1 until left == 0 or $c see(p[1], p.n) end",
  "do local p = Vector.new($n, $i) if $c then p = p + p * $n end $B p.z = $a see((-p + p):sum(), p.z, type(p)) end",
  "do local p = { $i, { $n, $s }, $c } p[2][1] = p[1] p.self = $c and p see(p[2][1], p[2][2], p[3], p[$k], p.self == p) end",
  "do local t = {} for k, v in next, $t do t[k] = v end for k in pairs(t) do t[k] = $c or nil end see(t[1], t.x) end",
  "do local t = {} for i = 1, $k do table.insert(t, i) end for _ = 2, #t do see(table.remove(t), #t) end see(#t) end",
  "do local t = grown(9, 1) for i = 1, 12 do if $c then table.insert(t, $a) else see(table.remove(t)) end see(#t) end end",
  "do local at = $k local a, b, c = ($s):byte(at, $k) see(a, b, c, ($s):byte(at, at + 1)) end",
  "do local set, key = $c and {} or setmetatable({}, Base), $t set[key] = $a for _ = 1, 3 do set[$T] = $c and set[key] or $a see(set[key], set[$T]) end end",
  "do local all = {} for i = 1, 3 do local own = $i all[i] = function() own = own + i $I = own return own end end see(all[1](), all[3](), all[1]()) end",
  "do local thread = coroutine.create($F) for _ = 1, 3 do see(coroutine.resume(thread, $i, $n)) end see(coroutine.status(thread), close(thread)) end",
  "do local step = coroutine.wrap($F) see(step($i, $n)) see(pcall(step, $l)) end", "pause($l)",
  "do local kept = $t weak[1], weak[2], ephemeral[kept], ephemeral[{}] = kept, {}, { $i }, 1 see(weak[1] == kept, ephemeral[kept][1]) end",
  "do local probe = $a see(debug.getlocal(1, 1)) see(debug.getinfo(1, 'l').currentline, debug.getinfo(1, 't').istailcall, probe) end",
  "see(debug.traceback('here', 1):match('[^\\n]*\\n[^\\n]*\\n[^\\n]*'))",
}
-- No call comes between these, so the optimiser sees all of a run's loads and stores, through names that may alias.
local PLACES = { "p.x", "q.x", "p.y", "q.y", "p[1]", "q[1]", "p[k]", "q[k]", "p[2]", "a", "b", "$A", "$T.x", "$T[1]" }
local STORED = { "nil", "true", "1", "2.5", "'s'", "p", "k", "$I", "$N" }
local LOOPS = {
  { "for %s = 1, $i % 5 do", "i" }, { "for %s = $k, -3, -2 do", "i" }, { "for %s = 0.5, $k do", "n" },
  { "for %s = 1, 6, $i % 3 + 1 do", "i" }, { "for _, %s in ipairs({ $n, $n, $n }) do", "n" },
  { "for %s in ipairs({ table.unpack($T, 1, 4) }) do", "i" }, { "for _, %s in pairs({ $a, $a, [7] = $a }) do", "a" },
  { "for %s in upto($k) do", "i" }, { "for %s in ($s):sub(1, 9):gmatch($p) do", "a" }, { "for %s in generate($k % 4) do", "i" },
  { "for %s in next, { 1, 2 }, nil, $m do", "i", closes = true }, { "for %s = math.maxinteger - 1, math.huge do", "i" },
  { "for %s in pairs($M) do", "a" }, { "for %s in pairs(grown($k % 5, $k | 1)) do", "i" },
}
local BOUNDED_LOOPS = {
  "while left > 0 and $c do left = left - 1 $B end", "repeat left = left - 1 $B until left < 1 or $c",
  "::again$u:: left = left - 1 do $B end if left > 0 and $c then goto again$u end",
  "while left > 0 do left = left - 1 if $c then goto next$u end do $B end ::next$u:: end",
}
local UPSETS = {
  "un = $a", "ui = $n", "us = $i", "gi = $a", "gn = $s", "gt = $m", "setmetatable(ut, Magic)", "um = $t", "setmetatable(gm, Derived)",
  "setmetatable(gt, Derived)", "Base.x = $a", "Derived.get = nil", "Base.__index = Magic.__index", "Derived.x = $n", "Base.$e = Magic.$e",
  "Magic.$e = $F", "Magic.$e = $F", "Magic.$e = nil", "Magic.$e = rawequal", "Magic.__index, Magic.__newindex = Base, ut", "$y = $y", "$y = $F",
  "Vector.$e = Magic.$e", "f1 = $f", "collectgarbage()", "for i = 1, 9 do ut['k' .. i] = i end", "ui = 2.0", "gn = 1", "debug.setmetatable(1, { __index = Base, __lt = Magic.__le, __add = rawequal })",
  "debug.setupvalue(f1, 1, select(2, debug.getupvalue(f1, 1)))", "debug.sethook(function() end, 'r') f1(1, 2) debug.sethook()",
}
local COLLECTORS = { "'incremental', 100, 400, 8", "'incremental', 50, 100, 1", "'generational', 1", "'incremental', 200, 100, 13" }


-- What differs between versions. Lua 5.3 closes nothing, and its numeric loops wrap around.
if _VERSION == "Lua 5.3" then
  COLLECTORS = { "'setpause', 100", "'setpause', 50", "'setstepmul', 400", "'setpause', 200" }
  for _, list in ipairs { STATEMENTS, LOOPS } do
    for index = #list, 1, -1 do
      local text = list[index][1] or list[index]
      if text:find("<close>") or text:find("math.huge do") then table.remove(list, index) end
    end
  end
elseif _VERSION == "Lua 5.5" then
  COLLECTORS = { "'param', 'pause', 100", "'param', 'stepsize', 100", "'generational'", "'param', 'pause', 250" }
  for _, statement in ipairs {
    "see((function(a, ...rest) return rest[$k], rest.n, rest[a], ... end)($l))", "see(#table.create($k & 7, 2), table.create(9)[$k])",
    "see((function(...rest) rest[$k] = $a rest.n = rest.n % 3 + 1 return ... end)($l))",
  } do
    STATEMENTS[#STATEMENTS + 1] = statement
  end
end

local FINALE = [[
for round = 1, 12 do
  if upsets[round] then pcall(upsets[round]) debug.sethook() end
  for _ = 1, repeats do
    if round % 4 == 0 then
      local thread = coroutine.create(run)
      repeat see(coroutine.resume(thread, round)) until coroutine.status(thread) == "dead"
      close(thread)
    else
      see(pcall(run, round))
    end
    doomed({})
    measure(unfinalized)
  end
end
see(un, ui, us, gn, gi, gs, fold(ut), fold(gt))
return function() return unfinalized, weak[2] end]]

return function(seed)
  local state = seed * 0x9e3779b97f4a7c15 + 1
  local function random(n)
    state = state * 6364136223846793005 + 1442695040888963407
    return (state >> 33) % n + 1
  end
  local function any(list) return list[random(#list)] end

  local scope = {}
  for kind in ("nistm"):gmatch(".") do table.move({ { "u" .. kind, kind }, { "g" .. kind, kind } }, 1, 2, #scope + 1, scope) end
  local functions, names, is_vararg = { "pause" }, 0, false
  local expand, block

  local function variable(kind)
    for _ = 1, 12 do
      local entry = scope[#scope + 1 - random(random(#scope))]
      if entry[2] == kind then return entry[1] end
    end
    return "g" .. kind
  end
  local function declare(kind)
    names = names + 1
    scope[#scope + 1] = { "v" .. names, kind }
    return "v" .. names
  end
  local function expression(kind, depth)
    if kind == "f" then return any(functions) end
    if kind == "l" and is_vararg and random(3) == 1 then return "..." end
    if LITERALS[kind] and random(400) == 1 then kind = "a" end
    if LITERALS[kind] and (depth <= 0 or random(3) == 1) then
      return random(4) == 1 and any(LITERALS[kind]) or variable(kind)
    end
    if depth < -2 then return "true" end
    return expand(any(EXPRESSIONS[kind]), depth - 1)
  end
  local function closure(name, depth)
    local outer, was_vararg = #scope, is_vararg
    is_vararg = random(4) == 1
    local head = ("function %s(%s, %s%s)"):format(name, declare("i"), declare("n"), is_vararg and ", ..." or "")
    local body = ("fuel = fuel - 1 if fuel < 0 then return 1 end%s\nreturn %s\nend"):format(block(depth), expression("l", 1))
    for index = #scope, outer + 1, -1 do scope[index] = nil end
    is_vararg = was_vararg
    return head .. " " .. body
  end
  function expand(template, depth)
    names = names + 1
    local unique = names
    return (template:gsub("%$(%a)", function(kind)
      if WORDS[kind] then return any(WORDS[kind]) end
      if kind == "u" then return unique end
      if kind == "B" then return block(depth) .. "\n" end
      if kind == "F" then return closure("", -1) end
      return kind:find("%u") and variable(kind:lower()) or expression(kind, math.min(depth, 2))
    end))
  end

  local function stores()
    local places = { any(PLACES), any(PLACES), any(PLACES), any(PLACES), "a" }
    for index, place in ipairs(places) do places[index] = expand(place, 0) end
    local lines = { expand("do local p, k, a, b = $t, $k, $a local q = $c and p or $T for _ = 1, 2 do", 1) }
    for index = 2, 3 + random(6) do
      local to, other = any(places), any(places)
      local value = any { other, other, expand(any(STORED), 0) }
      lines[index] = any { "%s = %s", "%s = %s", "if b then %s = %s end", "b = %s %s = %s %s = b" }
      lines[index] = lines[index]:find("^b") and lines[index]:format(to, to, value, to) or lines[index]:format(to, value)
    end
    return table.concat(lines, ";\n") .. (" end see(b, %s) end"):format(table.concat(places, ", "))
  end

  local function statement(depth)
    local choice = random(depth > 0 and 15 or 11) - 1
    if choice == 0 then
      return stores()
    elseif choice <= 3 then
      local kind = any { "i", "i", "n", "n", "s", "t", "m", "a" }
      local value = expression(kind, depth < 0 and 1 or 2)
      return ("local %s = %s"):format(declare(kind), value)
    elseif choice == 11 or choice == 12 then
      local loop = any(LOOPS)
      local before, after = expand(loop[1], 1):match("^(for [_, ]*)%%s(.*)")
      -- Before 5.4.5 a break can leave the closing value open, and Lua then closes whatever takes its register.
      local leave = loop.closes and "goto out" or "break"
      local name = declare(loop[2])
      if _VERSION == "Lua 5.5" then after = after .. (" local %s = %s;"):format(name, name) end -- A loop's own is constant.
      local text = before .. name .. after .. block(depth - 1)
        .. expand(random(4) == 1 and "\nif $c then " .. leave .. " end\nend" or "\nend", 1)
      scope[#scope] = nil
      return loop.closes and "do " .. text .. " ::out:: end" or text
    elseif choice == 13 then
      return expand("do local left = 3 " .. any(BOUNDED_LOOPS) .. " end", depth - 1)
    elseif choice == 14 then
      local name = "c" .. names
      names = names + 1
      return ("local %s\nsee(%s(%s))"):format(closure(name, depth - 1), name, expand("$i, $n", 1))
    end
    local template
    repeat template = any(STATEMENTS) until not template:find(depth < 0 and "%$[BF]" or depth == 0 and "%$B" or "^$")
    return expand(template, template:find("$B", 1, true) and depth - 1 or 1)
  end
  function block(depth)
    local outer, lines = #scope, {}
    for index = 1, random(depth > 0 and 3 or 2) do lines[index] = "\n" .. statement(depth) .. ";" end
    for index = #scope, outer + 1, -1 do scope[index] = nil end
    return table.concat(lines)
  end

  local parts = { PRELUDE, ("collectgarbage(%s)"):format(any(COLLECTORS)) }
  for index = 1, 2 do
    if random(3) == 1 then functions[#functions + 1] = "f" .. index end
    parts[#parts + 1] = "local " .. closure("f" .. index, 1)
    functions[#functions + 1] = "f" .. index
  end
  local turn = declare("i")
  parts[#parts + 1] = ("local function run(first) for turn = first, first + 5 do local %s = turn fuel = 10\n%s%s\nend end"):format(turn, expand("see(f2($i, $n));", 0), block(2))
  scope[#scope] = nil
  parts[#parts + 1] = "local upsets = {}"
  for round = 7, 11, 2 do
    parts[#parts + 1] = ("upsets[%d] = function() %s end"):format(round, expand(any(UPSETS), 1))
  end
  parts[#parts + 1] = FINALE
  return table.concat(parts, "\n")
end
