-- Files that are left to the collector are closed before the process runs out of them.
local length = 0
for _ = 1, 20000 do
  length = length + #assert(io.open(arg[0])):read("l"):upper()
end
print(length)
