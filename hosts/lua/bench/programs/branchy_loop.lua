-- Takes twelve unbiased branches in each turn of one loop: 4,096 paths.
local seed, a, b, c = 12345, 0, 0, 0
local floor = math.floor
for _ = 1, 3000000 do
  seed = seed * 48271 % 2147483647
  local bits = floor(seed / 256)
  if bits % 2 < 1 then a = a + 1 else b = b + 3 end
  if bits % 4 < 2 then b = b + 2 else c = c + 5 end
  if bits % 8 < 4 then c = c + 3 else a = a + 7 end
  if bits % 16 < 8 then a = a + 4 else c = c - 1 end
  if bits % 32 < 16 then b = b - 5 else a = a + 2 end
  if bits % 64 < 32 then c = c + 6 else b = b + 9 end
  if bits % 128 < 64 then a = a - 7 else b = b + 1 end
  if bits % 256 < 128 then b = b + 8 else c = c + 4 end
  if bits % 512 < 256 then c = c - 9 else a = a + 6 end
  if bits % 1024 < 512 then a = a + 10 else c = c + 8 end
  if bits % 2048 < 1024 then b = b + 11 else a = a - 3 end
  if bits % 4096 < 2048 then c = c + 12 else b = b - 2 end
end
print(string.format("%d %d %d", a, b, c))
