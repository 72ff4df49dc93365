-- More patterns than the cache holds, some made as the program goes, and some pushed out in mid-gsub.
local found = 0
for round = 1, 3 do
  for route = 1, 6000 do
    local id = ("/api/" .. route % 7 .. "/item-12"):match("^/api/" .. route .. "?/([%w_]+)%-(%d+)$")
    found = found + (id and #id or 0) + (("a.b" .. round):find("%." .. route % 3 .. "*b.") or 0)
  end
end
print(found)
for _ = 1, 3 do
  print((("one two three"):gsub("%a+", function(word)
    for variant = 1, 4000 do found = found + (word:find("[" .. variant .. "e][^%d]?") or 0) end
    return found
  end)))
end
