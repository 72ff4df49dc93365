-- An error in hot code ends the program with the same message and traceback.
local function field(object) return object.value end
local objects, total = { { value = 1 } }, 0
for i = 1, 100000 do
  total = total + field(objects[i // 100000 + 1])
end
