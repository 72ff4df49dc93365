-- A field, an element, a global and an upvalue each get their old value back after one of another type.
local upvalue = 0.5
local function visit(t, other)
  local field, element, global, up = t.field, t[1], shared, upvalue
  t.field, t[1], shared, upvalue = other, other, other, other
  t.field, t[1], shared, upvalue = field, element, global, up
end

local wrong = 0
for _, pair in ipairs({ { 2.5, 1 }, { 7, 0.25 }, { {}, 3 }, { "text", {} }, { visit, "text" } }) do
  local value, other = pair[1], pair[2]
  local t = { value, field = value }
  shared, upvalue = value, value
  for _ = 1, 3000 do
    visit(t, other)
    if t.field ~= value or t[1] ~= value or shared ~= value or upvalue ~= value then wrong = wrong + 1 end
  end
end
print(wrong)
