-- Recursion goes as deep as it does without Graft, overflows on the same line, and tail calls take no stack.
local function sum(n) if n == 0 then return 0 end return n + sum(n - 1) end
print(sum(150000))
local depth = 0
local function forever(a, b)
  depth = depth + 1
  return 1 + forever(b, a)
end
print(select(2, pcall(forever, 1, 2)):match(":%d+: stack overflow"), depth)
local odd
local function even(n, ...) if n == 0 then return true, ... end return odd(n - 1, ...) end
function odd(n, ...) if n == 0 then return false, ... end return even(n - 1, ...) end
print(even(1500001, "kept", nil))
local function through_c(n) return select(2, pcall(through_c, n + 1)) or n end
print((through_c(1):gsub("^.*: ", "")))
local endless = setmetatable({}, { __index = function(t, k) return t[k + 1] + 1 end })
print(select(2, pcall(function() return endless[1] end)):match("stack overflow"))
print(coroutine.wrap(sum)(50000))

-- A function that has always called its own closure comes to call another, with other upvalues.
local function counter(weight)
  local callee
  local function count(n) return n == 0 and weight or weight + callee(n - 1) + callee(n - 1) end
  callee = count
  return count, function(other) callee = other end
end
local one, redirect = counter(1)
print(one(15))
local other, redirect_other = counter(100)
redirect(other)
redirect_other(one)
print(one(15), other(14))
