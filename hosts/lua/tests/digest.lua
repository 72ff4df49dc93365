-- Sums up more values than a test could print. Returns a function that adds values, and one that gives the sum.
local digest = 0
local function mix(...)
  for index = 1, select("#", ...) do
    local value = select(index, ...)
    local text = value ~= value and "nan" or math.type(value) == "float" and ("%a"):format(value) or tostring(value)
    for at = 1, #text do digest = digest * 31 + text:byte(at) end
    digest = digest * 31 + #text
  end
end
return mix, function() return digest end
