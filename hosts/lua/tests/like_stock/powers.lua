-- Powers of whole numbers, on both sides of what a float holds exactly.
local mix, digest = dofile(arg[0]:match(".*/") .. "../digest.lua")
local pow, log10 = math.pow or function(a, b) return a ^ b end, math.log10 or math.log
local bases = { -0.0, 0.5, 94906265, 94906267, 208063, 208064, 2147483647, -2147483648, 2 ^ 31, 1e300, 1 / 0, 0 / 0 }
for base = -40, 300 do bases[#bases + 1] = base end
for index, base in ipairs(bases) do
  for exponent = -2, 66 do mix(base ^ exponent, pow(base, exponent), base ^ (exponent / 2)) end
  mix(log10(base), base ^ (0 / 0), base ^ -0.0)
  if index % 50 == 0 then print(digest()) end
end
print(digest())
