#!/bin/bash
# Under default settings, hot code is found and compiled although it never allocates, wherever it is.
# ci/cross: arm64 armhf armel
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

# is_compiled NAME CHUNK: the chunk loads Graft itself, and sets `graft`.
is_compiled() {
    printf '%s\n' "$2" 'os.exit(graft.statistics().entries > (before or 0))' >"$work/program.lua"
    check "$1" run_target "$lua" "$work/program.lua"
}

load='graft = require "graft"'
mark='before = graft.statistics().entries'
loop='local n = 0 while n < 100000 do n = n + 1 end'
idle='local idle = {} for i = 1, 20000 do idle[i] = coroutine.create(coroutine.yield) coroutine.resume(idle[i]) end'
echo "$load" >"$work/loader.lua"

is_compiled "a loop in the chunk that loads Graft" "$load $loop"
is_compiled "a loop in a chunk whose module loads Graft" "dofile '$work/loader.lua' $loop"
is_compiled "a loop that was loaded before Graft" "local f = load '$loop' $load f()"
is_compiled "a loop that starts long after it was loaded" "$load local f = load '$loop'
    for _ = 1, 100 do load 'return 1'() end $mark f()"
is_compiled "a loop that was cold at first" "$load local function count(last) for _ = 1, last do end end
    count(300) count(100000)"
is_compiled "a loop that a reader gives in pieces" "$load local words = ('$loop'):gmatch '%S+ ?'
    local f = load(words) for _ = 1, 1 do local _ = ('x'):rep(100000) end f()"
is_compiled "a loop that is loaded after a syntax error" "$load local _ = load 'x x' load '$loop'()"
is_compiled "a loop that was dumped and loaded again" "$load load(string.dump(load '$loop', true))()"
is_compiled "a loop in a coroutine" "$load coroutine.wrap(function() load '$loop'() end)()"
is_compiled "recursion" "$load local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end fib(22)"
is_compiled "mutual recursion" "$load
    function even(n) if n == 0 then return 1 end return odd(n - 1) + odd(n - 1) end
    function odd(n) if n == 0 then return 0 end return even(n - 1) + even(n - 1) end even(15)"
is_compiled "a loop after a hook was set and cleared" "$load debug.sethook(print, '', 1e9 // 1)
    local f = load '$loop' debug.sethook() f()"
is_compiled "a long loop after many lukewarm ones" "$load local f = load 'for _ = 1, 1000000 do end'
    for i = 1, 100 do load('for _ = 1, 300 do end return ' .. i)() end $mark f()"
is_compiled "a long loop after many lukewarm ones in the same function" "$load
    load(('for _ = 1, 300 do end '):rep(100) .. '$mark for _ = 1, 1000000 do end')()"
is_compiled "a loop among many idle coroutines" "$load $idle local f = load '$loop' $mark
    for _ = 1, 300 do f() local _ = ('x'):rep(1000) end"
is_compiled "a short loop that is called often" "$load local function f() for _ = 1, 50 do end end ; ('x'):rep(100):gsub('x', f)"
is_compiled "a chunk of brief loops that is run often" "$load local f = load(('for _ = 1, 50 do end '):rep(100))
    ; ('x'):rep(1000):gsub('x', f)"
is_compiled "a brief loop that calls functions too small to be watched" "$load
    function ping(n) return n > 0 and pong(n) end function pong(n) return ping(n - 1) end
    for _ = 1, 3000 do ping(100) end"
is_compiled "what gsub calls" "$load ; ('x'):rep(1000000):gsub('.', function() end)"
is_compiled "what sort calls" "$load local list = { ('ab'):rep(20000):byte(1, -1) } $mark
    table.sort(list, function(a, b) return a < b end)"
is_compiled "a short loop inside another" "$load for _ = 1, 10 do for _ = 1, 1000 do end end"

echo "$load load(('for _ = 1, 3000 do end '):rep(100))() os.exit(graft.statistics().regions)" >"$work/program.lua"
check "brief loops that run once are not compiled" run_target "$lua" "$work/program.lua"

cat >"$work/program.lua" <<'END'
local graft, states = require "graft", {}
local function step(n) return states[n % 2 + 1](n) end
states[1], states[2] = function(n) return n > 0 and n end, function(n) return step(n - 1) end
for n = 1, 100000 do step(n) end
local made = graft.statistics()
os.exit(made.entries > 0 and made.ir_instructions < 5000)
END
GRAFT_TIERS=optimising check "a cycle of tail calls is not unrolled far" run_target "$lua" "$work/program.lua"

cat >"$work/program.lua" <<'END'
local graft, lines = require "graft", {}
for i = 1, tonumber(arg[1]) do lines[i] = arg[2]:gsub("#", i) end
local long = load("local a, b = ..., 1 " .. table.concat(lines, " ") .. " return a")
for _ = 1, 25 do
  local before = graft.statistics()
  for a = 1, 1000 do long(a) end
  if before.ir_instructions > 3 * #lines and graft.statistics().exits - before.exits < 50 then os.exit(true) end
end
os.exit(false)
END
check "the rare branches of a long function are soon found" \
    run_target "$lua" "$work/program.lua" 500 "if a & 7 == 0 then b = b + # end a = (a * 5 + b) % 65521"
check "a long function settles" run_target "$lua" "$work/program.lua" 1200 "a, b = (a * 3 + b + #) & 65535, a ~ b"
GRAFT_REPORT=1 run_target "$lua" "$work/program.lua" 1200 "a, b = (a * 3 + b + #) & 65535, a ~ b" 2>"$work/report"
check "it is compiled to its end" awk '/^Graft report/ { seen = 1 } /left to the interpreter/ { left = 1 }
    END { exit left || !seen }' "$work/report"
finish
