-- A chain of __index or __newindex tables that ends in a function: which table it is given, and what happens
-- when the chain changes under hot code.
local function chain(length, last)
  local first = setmetatable({}, last)
  local holder = first
  for _ = 1, length do first = setmetatable({}, { __index = first, __newindex = first }) end
  return first, holder
end
local function read(object, key) return object[key], object.named end
local function write(object, key, value) object[key] = value; object.named = value end
local function send(object, value) return object:method(value) end

local file = io.tmpfile()
file:close()
for _, length in ipairs { 1, 3, 63, 64, 65, 150 } do
  local stored, last = 0, {}
  local object, holder = chain(length, last)
  function last.__index(given, key)
    if key == "method" then return function(own, value) return own ~= holder and value end end
    return given == holder and key
  end
  function last.__newindex(given, _, value) stored = stored + (given == holder and value or 0) end
  debug.setmetatable(file, { __index = object, __newindex = object })
  local function use(user, turns)
    local sum = 0
    for i = 1, turns do
      write(user, i % 2 == 0 and i or "odd", i)
      sum = sum + #tostring((read(user, i % 3 == 0 and i + 0.5 or "key"))) + send(user, i)
    end
    return sum
  end
  print(length, use(object, 9000 // length), use(file, 4000 // length), stored)

  rawset(holder, "named", "own")
  print(use(object, 100), holder.named, stored, pcall(write, object, nil, 1))
  last.__index, last.__newindex = rawequal, rawset
  print(read(object, holder), pcall(write, object, 0 / 0, 1))
  last.__index, last.__newindex = "text", 1
  print(read(object, "len") == string.len, pcall(write, object, "new", 1))
  last.__index, last.__newindex = nil, nil
  print(read(object, "new"), pcall(write, object, nil, 1))
  last.__index, last.__newindex = object, object
  print(pcall(read, object, "new"))
end

-- The function may yield, or raise an error.
for _, handler in ipairs { coroutine.yield, function(...) return (coroutine.yield(...)) end } do
  local object, holder = chain(2, { __index = handler, __newindex = handler })
  local resume, sum = coroutine.wrap(function()
    local total = 0
    for i = 1, 2000 do
      write(object, i, -i)
      total = total + read(object, i)
    end
    return nil, total
  end), 0
  local who, key, value = resume()
  while who do
    sum = sum + (who == holder and #tostring(key) or 0) + (value or 0)
    who, key, value = resume(3, "unused")
  end
  print(sum, key)
  getmetatable(holder).__index = function(_, missing) error("no " .. missing, 2) end
  print(pcall(read, object, "field"))
end
