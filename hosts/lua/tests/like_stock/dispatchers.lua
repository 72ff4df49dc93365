-- A loop over very many small functions is put to rest and its callees are paused, while a second loop of the
-- same function stays compiled. Errors, dumps and suspended coroutines see none of it.
local handlers = {}
for index = 1, 1500 do
  handlers[index] = load(("local n = ... for _ = 1, n %% 3 do n = n + %d end return n"):format(index), "=handler")
end
local dumped = string.dump(handlers[7])

local function dispatch(rounds)
  local sum = 0
  for round = 1, rounds do
    for index = 1, #handlers do sum = sum + handlers[index](round) end
    if round % 20 == 0 then
      for step = 1, 5000 do sum = sum ~ step end
      coroutine.yield(sum)
    end
  end
end

local first, second = coroutine.wrap(dispatch), coroutine.wrap(dispatch)
for turn = 1, 4 do
  print(first(80), second(80), pcall(handlers[turn * 300], {}))
end
print(string.dump(handlers[7]) == dumped)
