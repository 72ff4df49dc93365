-- Chunks with loops and large constants are loaded, run and dropped, under both collectors.
local filler = ("x"):rep(100000)
local modes = _VERSION == "Lua 5.3" and { "restart" } or { "generational", "incremental" }
for _, mode in ipairs(modes) do
  collectgarbage(mode)
  local most = 0
  for chunk = 1, 300 do
    load("local text, n = '" .. filler .. chunk .. "', 0 for i = 1, 3000 do n = n + #text end", "=chunk")()
    most = math.max(most, collectgarbage("count"))
  end
  print(mode, most < 4000)
end
