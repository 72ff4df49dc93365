-- A C function changes the type of a local of its caller, or of a function further up.
local probe = require "probe"
local function deep(n, level)
  if n > 0 then return 1 + deep(n - 1, level) end
  probe.set_local(level, 2, 12345)
  return 0
end
local function directly(last)
  local object, total = { value = 1 }, 0
  for i = 1, last do
    probe.set_local(i == last and 1, 2, 12345)
    total = total + object.value
  end
  return total
end
local function from_afar(last)
  local object, total = { value = 1 }, 0
  for i = 1, last do
    total = total + object.value + deep(20, i == last and 22) + object.value
  end
  return total
end
print(pcall(directly, 200000))
print(pcall(from_afar, 20000))
