-- Code that is entered right after a collection may collect again, and fill every small block that this frees.
local function churn(round)
  collectgarbage()
  local made = {}
  for index = 1, 100 do made[index] = ("%07d"):format(round * 100 + index) end
  return made
end

-- The collector starts from the basic types' metatables, so it meets the function before anything of Graft's.
debug.setmetatable(print, { churn })

local total = 0
for round = 1, 600 do
  -- A fresh caller is interpreted, so that each round enters anew.
  total = total + #load("local churn, round = ... collectgarbage() return (churn(round))")(churn, round)
end
print(total)
