-- Library functions that are asked the same questions in compiled code as in the interpreter.
local mix, digest = dofile(arg[0]:match(".*/") .. "../digest.lua")

local numerals = { "0", "10", "fF", "7fffffffffffffff1", "g", "@", "`", "/", ":", "", " 1", "-a", "1\0", "\xc1" }
local words = { "", "a", "Z", "same", "SAME", "Mixed", ("x"):rep(41) }
local function convert(numeral, base) mix(tonumber(numeral, base)) end

local fresh, ended, failed = coroutine.create(print), coroutine.create(type), coroutine.create(error)
coroutine.resume(ended, 1)
coroutine.resume(failed)
local main = coroutine.running()
local inner
local function survey()
  for _, thread in ipairs { main, inner, fresh, ended, failed } do mix(coroutine.status(thread)) end
end
inner = coroutine.create(function() while true do coroutine.yield(survey()) end end)

for turn = 1, 3000 do
  mix(pcall(convert, numerals[turn % #numerals + 1], turn % 19 + 1))
  local word = words[turn % #words + 1]
  mix(word:lower(), word:upper(), word:reverse(), word:rep(turn % 2 + 1), rawlen(turn % 50 > 0 and words or word))
  survey()
  coroutine.resume(inner)
  if turn % 500 == 0 then print(digest()) end
end
