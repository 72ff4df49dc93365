-- Storing nil twice would call __newindex, which the first store does not.
local calls = 0
local t = setmetatable({}, { __newindex = function() calls = calls + 1 end })
local keys = { true, 0.5, t, print }
for round = 1, 4000 do
  local key = keys[round % 4 + 1]
  rawset(t, key, round)
  t[key] = nil
end
print(calls, next(t))
