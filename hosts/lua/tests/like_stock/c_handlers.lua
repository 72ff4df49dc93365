-- C functions as __index and __newindex, of tables and of userdata: results, errors, yields and nesting.
local file = io.tmpfile()
file:close()
local function wearing(object, handler)
  return debug.setmetatable(object, { __index = handler, __newindex = handler })
end
local function read(object, key) return (object[key]) end
local function write(object, key, value) object[key] = value end
local function warm(object)
  local found = 0
  for i = 1, 20000 do
    write(object, i, i)
    found = found + (read(object, i % 3 == 0 and object or "other") and 1 or 0)
  end
  return found
end

for _, object in ipairs { {}, file, debug.setmetatable({}, { __index = file, __newindex = file }) } do
  local holder = type(getmetatable(object) and getmetatable(object).__index) == "userdata" and file or object
  wearing(holder, rawequal)
  print(warm(object))

  wearing(holder, string.rep)
  print(pcall(read, object, 1))
  print(xpcall(write, function(text) return (debug.traceback(text):gsub("\n%s*%[C%]: in %?$", "")) end, object, 1, 2))

  wearing(holder, select(2, pcall(string.gmatch, "", "x"))) -- a closure that gives no result
  print(read(object, 1), write(object, 1, 2))

  wearing(holder, coroutine.yield)
  local resume, sum = coroutine.wrap(function()
    local total = 0
    for i = 1, 3000 do
      write(object, i, -i)
      total = total + read(object, i)
    end
    return nil, total
  end), 0
  local who, key, value = resume()
  while who do
    sum = sum + key + (value or 0)
    who, key, value = resume(key * 2, "unused")
  end
  print(sum, key)

  -- pcall calls the holder, which reads again, so each level is two C calls.
  local deepest = 0
  debug.setmetatable(holder, { __index = pcall, __call = function(_, n)
    deepest = n
    return n ~= 0 and read(object, n + 1)
  end })
  for _ = 1, 10000 do read(object, -2) end
  print(read(object, 1), deepest)
end

local function operate(object, n) return object + n, 1 - object, object * 2.5, -object, #object, n >> object end
local function operators(handler)
  return { __add = handler, __sub = handler, __mul = handler, __unm = handler, __len = handler, __shr = handler }
end
for _, object in ipairs { {}, file } do
  for _, handler in ipairs { rawequal, function(a, b) return a == object and type(b) end } do
    debug.setmetatable(object, operators(handler))
    for i = 1, 12000 do operate(object, i) end
    print(operate(object, 1))
  end
  debug.setmetatable(object, operators(string.rep))
  print(pcall(operate, object, 1))
  debug.setmetatable(object, operators(coroutine.yield))
  local resume, seen = coroutine.wrap(function()
    for i = 1, 2000 do operate(object, i) end
    print(operate(object, 0))
  end), 0
  for turn = 1, 2001 * 6 + 1 do seen = seen * 3 % 1009 + (resume(turn) == object and 1 or 0) end
  print(seen)
end

local function compare(object, n) return object < n, n <= object, object .. n end
for _, object in ipairs { {}, file } do
  for _, handler in ipairs { rawequal, function(a, b) return a == object and type(b) end } do
    debug.setmetatable(object, { __lt = handler, __le = handler, __concat = handler })
    for i = 1, 12000 do compare(object, i) end
    print(compare(object, 1))
  end
end

local function calculate(text, n) return text + n, n - text, text * text, -text, text // 2, #text end
local total = 0
for i = 1, 12000 do total = total + calculate(i % 2 == 0 and "12" or " 0x10 ", i) end
print(total, calculate("3.0", 1))
print(pcall(calculate, "twelve", 1))
print(pcall(calculate, "12", setmetatable({}, operators(rawequal))))
