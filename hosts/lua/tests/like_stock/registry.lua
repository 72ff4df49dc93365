-- The registry holds nothing of Graft's, so a program that walks or clears it cannot harm compiled code.
local function sum(n)
  local total = 0
  for i = 1, n do
    total = total + #{ i }
    if i % 50000 == 0 then collectgarbage() end
  end
  return total
end
print(sum(100000))
local keys = {}
for key, value in pairs(debug.getregistry()) do
  keys[#keys + 1] = (type(key) == "string" and key or type(key)) .. ": " .. type(value)
end
table.sort(keys)
print(table.concat(keys, "\n"))
print(sum(300000))
