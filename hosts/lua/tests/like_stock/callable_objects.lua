-- Tables and userdata whose __call is a C function, and userdata whose fields are Lua's to answer for.
local file = io.tmpfile()
file:close()
local function plain(f, ...) return select("#", ...), f(...) end
local function fixed(f, x) local a, b, c = f(x) return a, b, c end
local function tail(f, x) return f(x) end

for _, object in ipairs { {}, file } do
  local metatable = { __call = rawequal }
  debug.setmetatable(object, metatable)
  local function count(callee)
    local same = 0
    for i = 1, 12000 do
      local given = i % 3 == 0 and object or i
      same = same + (fixed(callee, given) and 1 or 0) + (tail(callee, given) and 1 or 0)
        + (select(2, plain(callee, given, i, i)) and 1 or 0)
    end
    return same
  end
  print(count(object), count(function(x) return x == object end), count(object))

  metatable.__call = table.pack
  print(fixed(object, 7)[2], tail(object, 7).n, select(2, plain(object, table.unpack({}, 1, 200))).n)
  metatable.__call = string.rep
  print(pcall(fixed, object, 1))
  print(pcall(tail, object, 1))
  metatable.__call = setmetatable({}, { __call = table.pack })
  print(pcall(function() return fixed(object, 7).n end))
  metatable.__call = nil
  print(pcall(fixed, object, 1))

  metatable.__call = coroutine.yield
  local resume, sum = coroutine.wrap(function()
    local total = 0
    for i = 1, 3000 do total = total + fixed(object, i) + tail(object, -i) end
    for value in object, 1, 2 do total = total + value end
    return nil, total
  end), 0
  local who, value = resume()
  for turn = 1, math.huge do
    if not who then break end
    sum = sum + value
    who, value = resume(turn < 9000 and turn or nil, "unused")
  end
  print(sum, value)
end

local stored = {}
local metatable = {
  __index = function(self, key) return key == "me" and function(own) return own == self end or stored[key] end,
  __newindex = function(_, key, value) stored[key] = value == 11500 and error("refused", 2) or value end,
}
debug.setmetatable(file, metatable)
local function use(object, last)
  local sum = 0
  for i = 1, last do
    object.x, object[i % 4] = i, i + 0.5
    sum = sum + object.x + object[i % 4] + (object:me() and 1 or 0)
  end
  return sum
end
print(use(file, 11000), pcall(use, file, 12000))
print(use(setmetatable({}, metatable), 9000), use(file, 9000))
metatable.__index, metatable.__newindex = { me = rawlen, x = 1, [1] = 2 }, stored
print(pcall(use, file, 1))
debug.setmetatable(file, nil)
print(pcall(use, file, 1))

-- A class hands on whatever arguments it is given.
local Class = setmetatable({}, { __call = function(self, first, ...) return self, first, select("#", ...), ... end })
local function construct(class, ...) local made = table.pack(class(...)) return made.n, made[made.n] end
local function construct_last(class, ...) return class(...) end
local numbers, digest = {}, 0
for i = 1, 300 do numbers[i] = i end
for i = 1, 9000 do
  local length = i % 1000 == 0 and i // 30 or i % 7
  local count, last = construct(Class, table.unpack(numbers, 1, length))
  digest = (digest * 31 + count + last + select("#", construct_last(Class, table.unpack(numbers, 1, length)))) % 1000003
end
print(digest)
getmetatable(Class).__call = function(...) return debug.getinfo(1, "t").istailcall, select("#", ...) end
print(construct_last(Class, 1, 2), construct(Class))
getmetatable(Class).__call = nil
print(pcall(construct, Class, 1))
