-- Lua up to 5.4.4 does not close a loop's fourth value at a break that leaves a captured variable. The next
-- Since Lua 5.4.
-- loop marks the slot again, and from then on the list of variables to close ends far below the stack.
local closed = 0
local closable = setmetatable({}, { __close = function() closed = closed + 1 end })

local function break_twice(a, b, c, d, e, f, g, h)
  for _ = 1, 2 do
    for key in next, { 1 }, nil, closable do
      local _ = function() return key end
      if key then break end
    end
  end
end

local function close_often()
  for _ = 1, 200000 do
    local _ <close> = closable
  end
end

break_twice()
close_often()
print(closed)
