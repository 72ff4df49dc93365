-- A hook that is set from hot code hears the same events as it would without Graft.
local events = {}
local function hook(event, line)
  events[#events + 1] = event .. ":" .. (line or debug.getinfo(2, "n").name or "?")
end
local function double(x) return x * 2 end
local function work(mask, count, through)
  local sum = 0
  for i = 1, 3000 do
    through(debug.sethook, i == 2990 and hook or nil, mask, count)
    sum = sum + double(i)
    if i == 2991 then debug.sethook() end
  end
  return sum
end
local function directly(f, chosen, ...) if chosen then f(chosen, ...) end end
local function protected(f, chosen, ...) pcall(directly, f, chosen, ...) end
for _, setting in ipairs { { "l" }, { "cr" }, { "crl" }, { "", 3 } } do
  for _, through in ipairs { directly, protected } do
    events = {}
    print(work(setting[1], setting[2], through), debug.gethook(), table.concat(events, " "))
  end
end
local thread = coroutine.create(work)
local lines = 0
debug.sethook(thread, function() lines = lines + 1 end, "l")
print(work("", nil, rawequal), coroutine.resume(thread, "", nil, rawequal))
print(lines)
