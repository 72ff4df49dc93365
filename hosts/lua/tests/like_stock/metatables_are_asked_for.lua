-- getmetatable follows a metatable that comes, goes and is hidden while a loop runs.
local Class, object = {}, {}
local counts = { [Class] = 0, [false] = 0, hidden = 0, none = 0 }
for step = 1, 30000 do
  local found = getmetatable(object)
  if found == nil then found = "none" end
  counts[found] = counts[found] + tonumber(1) + tonumber(step % 2 == 0 and 0.5 or 1)
  if step % 1000 == 0 then setmetatable(object, Class) end
  if step > 20000 and step % 1000 == 100 then Class.__metatable = step % 2000 == 100 and "hidden" end
  if step % 1000 == 300 then Class.__metatable = nil end
  if step % 1000 == 700 then setmetatable(object, nil) end
end
print(counts[Class], counts[false], counts.hidden, counts.none)
