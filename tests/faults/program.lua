-- Several sites, an inlined call, recursion, and types that change once the code is hot.
local function fibonacci(n)
  if n < 2 then return n end
  return fibonacci(n - 1) + fibonacci(n - 2)
end

local function scale(point, factor)
  return { x = point.x * factor }
end

local total = 0
for i = 1, 300 do
  total = total + scale({ x = i }, i < 200 and 2 or 0.5).x
end
print(total, fibonacci(12))
