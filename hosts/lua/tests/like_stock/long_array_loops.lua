-- Loops over arrays of numbers, which Lua 5.5's layout lets Graft vectorise. Once they are hot, one element at a time
-- has another type or is missing, the arrays are one and the same, or the loop runs past their ends.
local loops = {
  "for i = 1, n do x[i] = x[i] + 0.5 * y[i] end",
  "for i = n, 2, -1 do x[i] = y[i - 1] * 2.0 end",
  "for i = 2, n do x[i] = y[i - 1] - y[i] end",
  "for i = 1, n - 20 do x[i + 20] = y[i] / 4 end",
  "for i = 1, n do if y[i] > 30 then x[i] = 1.5 end end",
  "for i = 1, n do x[i], y[i] = y[i], x[i] end",
  "for i = 1, n do x[i] = 7 y[i] = 0.25 end",
  "for i = 1, n do k[i] = x[i] * 0.5 end",
  "for i = 1, n do k[i] = (k[i] ~ i) + 3 end",
  "local sum = 0 for i = 1, n do sum = sum + k[i] end return sum",
  "local most = 0 for _, v in ipairs(k) do if v > most then most = v end end return most",
  "for i = 1, n do if k[i] == 5 or x[i] < 0 then return i end end",
  "for i = 2, n do if y[i - 1] > y[i] then return i end end",
}
local SIZE, STRANGERS = 100, { 5, -1.5, "8", false, 0 / 0 }

local function arrays()
  local x, y, k = {}, {}, {}
  for i = 1, SIZE do x[i], y[i], k[i] = i * 0.25, i + 0.5, i * 7 % 61 + 6 end
  return { x, y, k }
end

local function digest(sum, value)
  local text = value ~= value and "nan" or tostring(value)
  return (sum * 31 + #text + text:byte(1) * 7 + text:byte(-1) * 101) % 1000003
end

for _, source in ipairs(loops) do
  local sum = 0
  -- Each upset gets a copy of its own, which has not yet learnt to guess less.
  for upset = 1, 4 do
    local loop = assert(load("local n, x, y, k = ... " .. source, "=loop"))
    local function run(n, all)
      sum = digest(sum, select(2, pcall(loop, n, table.unpack(all))))
      for _, array in ipairs(all) do
        for i = 1, SIZE + 1 do sum = digest(sum, array[i]) end
      end
    end
    for _ = 1, 12 do run(SIZE, arrays()) end
    for turn = 1, 6 do
      local all, at = arrays(), turn * 17 - 3
      if upset == 1 then all[2] = all[1] end
      if upset == 2 then all[turn % 3 + 1][at] = STRANGERS[turn] end
      if upset == 3 then for _, array in ipairs(all) do array[at] = STRANGERS[7 - turn] end end
      run(upset == 4 and SIZE - 40 + turn * 13 or SIZE, all)
    end
  end
  print(source, sum)
end
