-- The stack overflows at the same call when compiled code is left shortly before, whatever the size of the frames.
local shapes = {
  "return 1 + down(a)",
  "return 1 + down(tonumber(a))",
  "local _, b = pcall(same, a) return b + down(a)",
  "return 1 + down(a, table.unpack(list, 1, a))",
}
for index, shape in ipairs(shapes) do
  for _, locals in ipairs { 5, 180 } do
    local source = ([[
      local depth, list, stop, turn = 0, { 1 }
      local function same(a) return a end
      local function down(a)
        depth = depth + 1
        if depth == stop then return 0 end
        if depth == turn then a = a // 1 | 0 end
        local %s_
        %s
      end
      return function(...) depth, stop, turn = 0, ... return select(2, pcall(down, 1)), depth end
    ]]):format(("_, "):rep(locals), shape)
    local _, deepest = load(source)()(0, 0)
    local run = load(source, "=shape " .. index)()
    for _ = 1, 2000 do run(40, 0) end
    -- With the stack at its full size, nothing stops compiled code on its way down.
    collectgarbage("stop")
    table.unpack({}, 1, 600000)
    table.unpack({}, 1, 700000)
    print(locals, run(0, deepest - 3))
  end
end
