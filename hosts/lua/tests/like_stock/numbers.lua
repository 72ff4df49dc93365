-- Numbers become the same text, remainders are the same, and math.random draws the same, as in the C library.
local formats = { "%.0f", "%.1f", "%.2f", "%9.3f", "%-9.4f|", "%012.5f", "%.13f", "%.18f", "%g", "%.0g", "%.1g", "%8.3g", "%.14g", "%.16g", "%.17g", "%.18g", "%10.3e", "%s", "%.4s" }
local edges = { 0.5, 1.5, 2.5, 0.125, 0.375, 1e-4, 1e-3, 0.1, 9.9999999999999995, 9999999999999.95, 1e13, 1e14, 2^52, 5e-324, 0.0, 1/0,
  999.4, 999.5, 998.9, 99.99, 999999.5, 0.00099999, 9.5, 1e15 - 1, 1e15, 100.0 }
local digest = 0
local function mix(text) digest = digest * 31 + string.unpack("i8", text .. "        ") + #text * text:byte(-1) ~ string.unpack("i8", "        " .. text, #text + 1) end
math.randomseed(7)
for turn = 1, 3000 do
  local x = edges[turn % 60] or (turn % 3 == 0 and math.random(10^6 // 1) / 2^math.random(0, 20) or math.random() * 10^math.random(-7, 16))
  if turn // 60 % 2 == 1 then x = -x end
  mix(tostring(x))
  for _, format in ipairs(formats) do mix(format:format(x)) end
  local i = (_VERSION == "Lua 5.3" and math.random(1 << 62) * 7 or math.random(0)) >> math.random(0, 64)
  mix(("%d %x %-6X|%05d %3i"):format(i, -i, i, -i, 7.0) .. i)
  local y = math.random() * 7 + 1e-3
  if x < 1/0 and x > -1/0 then mix(("%a %a %a"):format(x % y, math.fmod(x, y), math.random(9) * y % y)) end
  if turn % 500 == 0 then print(digest) end
end
