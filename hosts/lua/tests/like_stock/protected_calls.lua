-- Hot functions under pcall and xpcall return, fail, close variables and overflow as interpreted ones do.
local closed = 0
local Closer = { __close = function(_, problem)
  closed = closed + 1
  if problem == 30 then error("while closing", 0) end
end }
local source = [[
  local Closer = ...
  return function(turn, ...)
    local guard <close> = setmetatable({}, Closer)
    local kept = turn
    if turn % 5 == 0 then error(turn % 2 == 0 and turn % 100 or { function() return kept end }) end
    if turn % 7 == 0 and coroutine.isyieldable() then coroutine.yield() end
    return turn % 11 == 0 and turn + {} or turn, ...
  end]]
local work = load(_VERSION == "Lua 5.3" and source:gsub("<close>", "") or source, "=work")(Closer)
local function describe(problem) return type(problem) == "table" and problem[1]() or problem end
local function run()
  local digest = 0
  for turn = 1, 400 do
    local first, second = table.pack(pcall(work, turn, 1, nil)), table.pack(xpcall(work, describe, turn))
    digest = digest * 7 + first.n + second.n + #tostring(describe(first[2])) + #tostring(second[2]) + (first[1] and 1 or 0)
  end
  print(digest, closed, xpcall(work, debug.traceback, 11))
  return true
end
local thread = coroutine.wrap(run)
repeat until thread()
print(select(2, xpcall(work, error, 5)), pcall(xpcall, work), pcall(pcall))
print(coroutine.wrap(function() return string.gsub("x", ".", function() return tostring(pcall(run)) end) end)())

local function nest(depth) return pcall(nest, depth + 1) end
print(select("#", nest(1)), select(-1, nest(1)))
local function sink() return 1 + sink() end
print(xpcall(sink, function(problem) return problem:match("stack overflow") end))
