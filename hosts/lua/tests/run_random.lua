-- Usage: run_random.lua FIRST_SEED COUNT   prints each random program's seed and a digest of what it computed
--        run_random.lua SEED               prints that program
--        run_random.lua FILE               prints all that such a program computes
-- With PERIOD=N in the environment, a count hook of that period notes where it finds the program.
-- With REPEATS=N in the environment, each round is run N times, so that it gets hot under default settings. With
-- MEASURES=FILE, that file gets each program's seed, peak heap in KB and most finalizers waiting, then "process" and
-- the peak resident KB.
local writers = {}
for index, name in ipairs { "random_program", "random_recursion" } do writers[index] = dofile((arg[0]:gsub("run_random", name))) end
local function write_program(seed) return writers[seed % 4 == 0 and 2 or 1](seed) end
local first, count = math.tointeger(tonumber(arg[1]) or 0.5), arg[2]
if first and not count then return print(write_program(first)) end

-- Programs replace library functions, so these keep their own.
local type, pack, tostring, tonumber, format, gsub, find = type, table.pack, tostring, tonumber, string.format, string.gsub, string.find
local repeats, measures = tonumber(os.getenv("REPEATS") or 1), os.getenv("MEASURES")
local concat, unpack = table.concat, string.unpack
local seen, peak, backlog = {}, 0, 0

local function digest_of(text)
  local digest = 0
  text = text .. "       "
  for at = 1, #text - 7, 8 do digest = (digest ~ digest >> 29) * 31 + unpack("<i8", text, at) end
  return digest
end

-- What was seen must not be most of the heap.
local function measure(waiting)
  local heap = collectgarbage("count")
  peak, backlog = heap > peak and heap or peak, waiting > backlog and waiting or backlog
  if repeats > 1 and count then seen = { digest_of(concat(seen, " ")) } end
end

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

local period, getinfo = tonumber(os.getenv("PERIOD") or ""), debug.getinfo

-- The path through this file's functions depends on the order of keys, but its length does not.
local function note_place()
  local place = getinfo(2, "Sl")
  seen[#seen + 1] = place.source == "=program" and place.currentline or 0
end

-- Once the program's own variables are gone, a full collection must leave none of its garbage.
local function run(source)
  seen, peak, backlog = {}, 0, 0
  math.randomseed(1)
  local globals = #source % 2 == 0 and copy(_G, {}) or setmetatable({}, { __index = _G })
  if period then
    source = gsub(source, "__gc", "unused") -- The steps of a finalizer count too, and come at no set time.
    debug.sethook(note_place, "", period)
  end
  local ok, leftovers = pcall(assert(load(source, "=program", "t", globals)), see, fold, number, repeats, measure)
  debug.sethook()
  debug.setmetatable(1, nil)
  for library, original in pairs(libraries) do copy(original, library) end
  for name in pairs(globals) do globals[name] = nil end
  if _VERSION > "Lua 5.3" then collectgarbage("incremental") end
  collectgarbage()
  if ok and leftovers then see(leftovers()) else see(leftovers) end
  return table.concat(seen, " ")
end

if not first then return print(run(assert(io.open(arg[1])):read("a"))) end
local sources, graft = {}, package.loaded.graft
if graft then graft.off() end
for seed = first, first + count - 1 do sources[seed] = write_program(seed) end
if graft then graft.on() end
measures = measures and assert(io.open(measures, "w"))
for seed = first, first + count - 1 do
  print(seed, digest_of(run(sources[seed])))
  io.stdout:flush()
  if measures then measures:write(format("%d %.0f %d\n", seed, peak, backlog)) end
end
if measures then measures:write("process ", io.open("/proc/self/status"):read("a"):match("VmHWM:%s*(%d+)"), " 0\n"):close() end
