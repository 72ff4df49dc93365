-- Every kind of metamethod may be left in mid-flight, fail, change or recur without end once it is hot.
local step, Number = 1, {}
local function new(value) return setmetatable({ value = value }, Number) end
local function raw(a) return type(a) == "table" and rawget(a, "value") * step or a end
function Number.__add(a, b) return new(raw(a) + raw(b)) end
function Number.__unm(a) return new(-raw(a)) end
function Number.__eq(a, b) return raw(a) == raw(b) or nil end
function Number.__lt(a, b) return raw(a) < raw(b) and 0 end
function Number.__le(a, b) return not (b < a) end
function Number.__len(a) return raw(a), 2 end
function Number.__concat(a, b) return raw(a) + raw(b) end
function Number.__newindex(a, key, value) a.value = raw(a) % 5 + value + #tostring(key) end
function Number.__index(a, key) return key == "twice" and function(self) return 2 * raw(self) end or raw(a) end
local function run()
  local a, b, sum = new(1), new(3), 0
  for turn = 1, 300 do
    a = 1 + -a + b
    a.other, b[turn] = turn % 3, 1
    sum = sum + #a + (a .. b) + a:twice() + b[1]
    if a == b then sum = sum + 1 elseif a < b then sum = sum + 2 elseif a >= 9 then sum = sum + 3 end
  end
  return sum
end
print(run())
step = 0.5
print(run())
function Number.__lt(a) return math.floor(raw(a)) % 2 == 0 end
print(run())
step = {}
print(xpcall(run, function(problem) return debug.traceback(problem):match("^(.-)\n[^\n]*xpcall") end))

local chain = setmetatable({}, { __index = function(t, n) return n > 0 and t[n - 1] + 1 or 0 end })
for _, depth in ipairs { 50, 50, 150, 1000 } do print(pcall(function() return chain[depth] end)) end
