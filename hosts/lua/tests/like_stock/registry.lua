-- A program walks the registry, calls the finalizers of the tables that it finds there, and removes those tables.
local function sum(n)
  local total = 0
  for i = 1, n do
    total = total + #{ i }
    if i % 50000 == 0 then collectgarbage() end
  end
  return total
end
print(sum(100000))
local registry = debug.getregistry()
for key, value in pairs(registry) do
  if type(key) == "userdata" and type(value) == "table" then
    for _, held in pairs(value) do assert(type(held) ~= "proto") end
    local metatable = getmetatable(value)
    if metatable and metatable.__gc then metatable.__gc(value) end
    registry[key] = nil
  end
end
print(sum(300000))
