-- Variables that start as integers or nil and are floats after one trip, in loops that end at every point.
local function dot(a, b, count)
  local sum = 0
  for i = 1, count do sum = sum + a[i] * b[i] end
  return sum
end

local function first_above(values, limit)
  local last, sum, i = nil, 0, 0
  while true do
    i = i + 1
    if not values[i] then return last, sum end
    if values[i] < 0 then goto next end
    if last and sum > limit then break end
    last, sum = values[i], sum + values[i]
    ::next::
  end
  return sum, i
end

local function halve(start, times)
  repeat
    start, times = start / 2, times - 1
  until times <= 0
  return start
end

local floats, integers, signed = { 0.5, 1.5, 2.25, 4.0 }, { 1, 2, 3, 4 }, { -1.0, 2.5, -3.0, 0.25, 8.0 }
local seen = {}
local function count(...)
  local text = table.concat({ tostring((...)), tostring((select(2, ...))) }, " ")
  seen[text] = (seen[text] or 0) + 1
end
for round = 1, 30000 do
  local late = round > 25000
  count(dot(floats, floats, round % 5), dot(late and integers or floats, integers, round % 3))
  count(first_above(round % 2 == 0 and signed or late and {} or floats, round % 4))
  count(halve(round % 7, round % 4), round % 2)
end
local lines = {}
for text, times in pairs(seen) do lines[#lines + 1] = text .. ": " .. times end
table.sort(lines)
print(table.concat(lines, "\n"))
