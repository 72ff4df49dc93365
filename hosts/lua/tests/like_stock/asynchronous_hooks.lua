-- A hook that a signal handler or another OS thread sets is never lost, and hears of nothing but the program.
local probe = require "probe"
local function add(a, b) return a + b end
local function work()
  local total = 0
  while not interruptions_are_over do
    for i = 1, 20 do total = add(total, #{ i }) end
  end
end
for _, sender in ipairs { "signal", "thread" } do
  for _, mask in ipairs { 1, 2, 8, 15 } do
    interruptions_are_over = false
    print(sender, mask, probe.interrupt(work, sender, mask, 150))
  end
end
