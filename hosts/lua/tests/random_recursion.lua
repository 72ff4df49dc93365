-- Like random_program.lua, for recursions that call nothing else and allocate nothing, until one activation does.
-- That one shows every frame above it, and changes what their checks relied on.
local PRELUDE = [[
local see, fold, number, repeats, measure = ...
local up, left, upset, rec, is_in_thread = 1, -1
local cells, other = { 1, 2, 3, 4, x = 1, y = 2.5 }, { 5, 6, 7, 8, x = 3, y = 4 }
local Class = { z = 1 }
Class.__index = Class
local object = setmetatable({ x = 2, list = cells }, Class)
function Class:step(n, a) return rec(n, a, self.z, self.list) end
local function inlined(n, a, t) local kept = a + 1 local result = rec(n, kept, 2, t) return result + kept end
local function tail(n, a, t) return rec(n, a, nil, t) end
local function show_frames()
  for level = 2, 40 do
    local info = debug.getinfo(level, "Slt")
    if not info or info.source ~= "=program" then break end
    see(info.currentline, info.istailcall)
    for index = 1, 20 do
      local name, value = debug.getlocal(level, index)
      if name and not name:find("^%(") then see(name, value) end
    end
  end
end]]

-- $v is a number, $V a place for one, $t a table, $k an index, $c a condition, $r a recursive call and $B a block.
local TEMPLATES = {
  v = { "a", "a", "n", "p", "q", "1", "0.5", "up", "global", "$t.x", "$t.y", "$t[$k]", "object.z", "object.x", "#$t", "(b or 3)",
    "($v + $v)", "($v - $v)", "($v * 3 % 101)", "math.abs($v)", "($c and $v or $v)" },
  V = { "a", "p", "q", "up", "global", "$t.x", "$t.y", "$t[$k]", "object.x" },
  t = { "t", "t", "cells", "other", "object.list" },
  k = { "1", "4", "n % 4 + 1" },
  c = { "n % 2 == 0", "$v < $v", "n > 1", "t == cells", "b" },
  r = { "rec(n - 1, $v, $v, $t)", "rec(n - 2, $v, nil, $t, $v)", "rec(n - 1, $v)", "inlined(n - 1, $v, $t)", "tail(n - 1, $v, $t)",
    "object:step(n - 2, $v)", "rec(n - 2, (rec(n - 3, $v)), 1, $t)" },
  s = { "$V = $v", "$V = $v", "$V, $V = $v, $v", "if $c then $B end", "if $c then $B else $B end", "t = $t", "object.list = $t",
    "$t.w = $c and $v or nil", "if $c then return $v, $v end", "for i = 1, n % 3 do q = q + i $B end", "RARELY",
    "if is_in_thread then coroutine.yield(p) end" },
  S = { "$V = $r", "$r", "p = $v + $r + $v", "p, b = $r", "if $c then return $r end", "if $c then return $v, $r end",
    "for i = 1, n % 3 do q = q + $r * i end" },
}
local UPSETS = {
  "collectgarbage()", "error('deep', 2)", "if coroutine.isyieldable() then coroutine.yield(1) end", "up = 2.5", "global = '7'",
  "for i = 5, 40 do cells[i], cells['k' .. i], other[-i] = i, i, i end", "cells.x, other[1] = nil", "Class.z = 0.25", "object.z = 9",
  "cells = { 9, 8, 7, 6, y = 1, x = 2 }", "setmetatable(other, { __newindex = function() end })", "debug.setlocal(2, 2, 0.125)",
  "local old = rec rec = function(...) rec = old return old(...) end", "local function deep(n) return n > 0 and deep(n - 1) + 1 or 0 end deep(500)",
}

local FINALE = [[
local function run(turn)
  for depth = 1, 4 do see(rec(depth, turn, nil, cells)) end
end
for round = 1, 12 do
  upset, is_in_thread = upsets[round], round % 3 == 0
  for turn = 1, repeats + 1 do
    left = upset and turn == 1 and round * 5 % 13 or -1
    local thread = coroutine.create(run)
    if is_in_thread then
      repeat see(coroutine.resume(thread, turn)) until coroutine.status(thread) == "dead"
    else
      see(pcall(run, turn))
    end
    see(up, global, cells.x, cells.y, cells[1], other.w, other[4], object.x)
    measure(0)
  end
end]]

return function(seed)
  local function any(list)
    seed = seed * 6364136223846793005 + 1442695040888963407
    return list[(seed >> 33) % #list + 1]
  end
  local function expand(text, depth)
    return (text:gsub("%$(%a)", function(kind)
      local template
      repeat template = any(TEMPLATES[kind == "B" and "s" or kind]) until depth > 0 or not template:find("%$[vcB]")
      return expand(template, depth - 1)
    end))
  end
  local lines = { PRELUDE, "global = 2", "function rec(n, a, b, t)", "t = t or other", "local p, q = 1, STATE" }
  lines[#lines + 1] = expand("if n <= 0 then RARELY $V = $v + a return $v end", 2)
  for _, shape in ipairs(any { { "S" }, { "s", "S", "s" }, { "S", "s", "S" }, { "s", "s", "S", "s", "S", "s" } }) do
    lines[#lines + 1] = expand("$" .. shape .. ";", 3)
  end
  lines[#lines + 1] = expand(any { "return STATE + q", "return p + STATE - q, a", "return rec(n - 2, q + STATE)" }, 2) .. "\nend\nlocal upsets = {}"
  for round = 7, 11, 2 do lines[#lines + 1] = ("upsets[%d] = function() %s end"):format(round, any(UPSETS)) end
  lines[#lines + 1] = FINALE
  return (table.concat(lines, "\n"):gsub("STATE", "(up + global + t.x + t[1] + object.list.y) %% 97")
    :gsub("RARELY", "left = left - 1 if left == 0 then show_frames() upset() end"))
end
