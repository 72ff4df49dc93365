-- % and math.fmod are exact for floats at each edge of their quick path, with the divisor constant or not.
local edges = { 0.0, -0.0, 5e-324, 0.1, 1.0, 3.0, 7.5, 255.0, 256.0, 1e9 + 7, 2^31, 2^32 - 1, 2^52 - 1, 2^52, 2^52 + 1, 2^53 - 1, 2^53,
  2^63, 3 * 2^60, 1e308, -1.0, -256.0, -7.5, math.huge, -math.huge, 0 / 0 }
local dividends = table.move(edges, 1, #edges, 1, {})
for _, divisor in ipairs { 3, 1e9 + 7, 2^32 - 1, 2^26 + 1 } do
  for _, quotient in ipairs { 1, 1000, 2^20 + 1, 2^52 // divisor, 2^53 // divisor, 2^54 // divisor } do
    local multiple = quotient * divisor * 1.0
    for _, scale in ipairs { 1 - 2^-53, 1, 1 + 2^-52 } do dividends[#dividends + 1] = multiple * scale end
  end
end
edges[#edges + 1] = 2^26 + 1

local digest = 0
local function mix(number)
  digest = digest * 31 + (number ~= number and 1 or string.unpack("i8", string.pack("d", number)))
end
for round = 1, 12 do
  for _, a in ipairs(dividends) do
    for _, b in ipairs(edges) do mix(a % b); mix(math.fmod(a, b)) end
    mix(a % 1); mix(a % 3); mix(a % 256); mix(a % 2^32); mix(a % 1000000007); mix(a % 0.5); mix(a % 2^60)
  end
  print(round, digest)
end
