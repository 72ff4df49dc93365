-- Once small objects have used up the address space and were collected, it serves large ones.
print(pcall(function()
  local list
  while true do list = { list, 1, 2 } end
end))
collectgarbage()
collectgarbage()
print(pcall(function() return #("x"):rep(10 << 20) end))
print(pcall(function()
  local strings = {}
  for i = 1, 5000 do strings[i] = ("x"):rep(2000) .. i end
  return #strings
end))
