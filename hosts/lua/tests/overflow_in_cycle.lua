-- No finalizer fails, and so warns, when a cycle ends as the stack overflows. The argument is the heap's size in MB.
if warn then warn("@on") end
local kept = ("x"):rep(tonumber(arg[1]) << 20)
collectgarbage()
local function forever(a, b) return 1 + forever(b, a) end
local function work() local sum = 0 for index = 1, 300000 do sum = sum + #{ index } end return sum end
print(select(2, pcall(forever)), #kept, work())
