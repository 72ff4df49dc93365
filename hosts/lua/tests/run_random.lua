-- Usage: run_random.lua FIRST_SEED COUNT   prints each random program's seed and a digest of what it computed
--        run_random.lua SEED               prints that program
--        run_random.lua FILE               prints all that such a program computes
local write_program = dofile((arg[0]:gsub("run_random", "random_program")))
local first, count = math.tointeger(tonumber(arg[1])), arg[2]
if first and not count then return print(write_program(first)) end

-- Programs replace library functions, so these keep their own.
local type, pack, tostring, tonumber, format, gsub, find = type, table.pack, tostring, tonumber, string.format, string.gsub, string.find
local seen = {}

-- Some releases name no sure line for a division by zero. The sign of a NaN is the processor's choice.
local function show(value)
  local kind = type(value)
  if kind == "number" then return value ~= value and "nan" or format("%q", value) end
  if kind == "string" then return (find(value, "attempt to perform 'n", 1, true) or find(value, "by zero", 1, true)) and "division" or gsub(value, "0x%x%x%x%x%x+", "") end
  return kind == "table" and "table" .. rawlen(value) or kind == "boolean" and tostring(value) or kind
end

-- A coroutine, so that it is compiled once instead of being inlined into every program.
local see = coroutine.wrap(function()
  while true do
    local values = pack(coroutine.yield())
    for index = 1, values.n do seen[#seen + 1] = show(values[index]) end
    seen[#seen + 1] = "\n"
  end
end)
see()

local function fold(t)
  local sum = 0
  for key, value in next, t do sum = sum + #show(key) * 7 + #show(value) end
  return sum
end

local function number(value)
  value = type(value) == "table" and rawlen(value) or tonumber(value)
  return value == value and value or 1
end

local function copy(from, to)
  for key, value in pairs(from) do to[key] = value end
  return to
end

local libraries = { [math] = copy(math, {}), [string] = copy(string, {}), [table] = copy(table, {}) }

-- Once the program's own variables are gone, a full collection must leave none of its garbage.
local function run(source)
  seen = {}
  math.randomseed(1)
  local globals = #source % 2 == 0 and copy(_G, {}) or setmetatable({}, { __index = _G })
  local ok, leftovers = pcall(assert(load(source, "=program", "t", globals)), see, fold, number)
  debug.setmetatable(1, nil)
  for library, original in pairs(libraries) do copy(original, library) end
  for name in pairs(globals) do globals[name] = nil end
  collectgarbage("incremental", 200, 100, 13)
  collectgarbage()
  if ok and leftovers then see(leftovers()) else see(leftovers) end
  return table.concat(seen, " ")
end

if not first then return print(run(assert(io.open(arg[1])):read("a"))) end
local sources, graft = {}, package.loaded.graft
if graft then graft.off() end
for seed = first, first + count - 1 do sources[seed] = write_program(seed) end
if graft then graft.on() end
for seed = first, first + count - 1 do
  local text, digest = run(sources[seed]) .. "       ", 0
  for at = 1, #text - 7, 8 do digest = (digest ~ digest >> 29) * 31 + string.unpack("<i8", text, at) end
  print(seed, digest)
  io.stdout:flush()
end
