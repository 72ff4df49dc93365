#!/bin/bash
# Loading the module, what it offers, and what it says when it cannot run.
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

# prints NAME EXPECTED CHUNK
prints() {
    local actual
    actual=$(run_target "$lua" -e "$3" 2>&1)
    if [ "$actual" = "$2" ]; then pass "$1"; else fail "$1: $actual"; fi
}

spin='local function spin(n) local sum = 0 for i = 1, n do sum = sum + i % 3 end return sum end '
load='local graft = require "graft" '

prints "sampling finds a hot loop after a late require" true \
    "$spin $load repeat spin(100000) until graft.statistics().entries > 0 or os.clock() > 20 print(os.clock() < 20)"
prints "sampling finds a loop in one of many coroutines" true "$spin $load
    local idle = {}
    for i = 1, 100000 do idle[i] = coroutine.wrap(coroutine.yield) idle[i]() end
    local before = graft.statistics().regions
    coroutine.wrap(function() repeat spin(100000) until graft.statistics().regions > before or os.clock() > 30 end)()
    print(os.clock() < 30)"
GRAFT_HOT=1 prints "off and on" $'true\ton\nfalse\toff\ttrue\nfalse\ttrue' "$load load([[local graft = ... $spin
    print(graft.status()) spin(1000) graft.off()
    local entries = graft.statistics().entries
    spin(1000)
    print(graft.status(), select(2, graft.status()), graft.statistics().entries == entries)
    local was_on = graft.on() spin(1000)
    print(was_on, graft.statistics().entries > entries)]])(graft)"
GRAFT=off prints "GRAFT=off is silent" $'false\toff' "$load print(graft.status())"

output=$(GRAFT_PLUGIN=$work/none.so run_target "$lua" -l graft -e "$spin print(spin(30))" 2>"$work/stderr")
if [ "$output" = 30 ] && [ "$(wc -l <"$work/stderr")" -eq 1 ] && grep -q none.so "$work/stderr"; then
    pass "a missing plugin costs one line"
else
    fail "a missing plugin: $output $(cat "$work/stderr")"
fi

echo 'local function add(total, step) return total + step end
local total, step = 0, 1
for i = 1, 9000 do if i == 8000 then step = 0.5 end total = add(total, step) end' >"$work/report.lua"
GRAFT_HOT=50 GRAFT_REPORT=1 run_target "$lua" -l graft "$work/report.lua" 2>"$work/stderr"
if grep -q 'report.lua:[13]: .* was an integer, now a float' "$work/stderr"; then
    pass "the report gives an exit's reason in Lua's terms"
else
    fail "the report: $(cat "$work/stderr")"
fi

echo 'local resume = coroutine.wrap(function() while true do for _ = 1, 9 do string.rep("x", 1e5) end coroutine.yield() end end)
while os.clock() < 0.3 do resume() end' >"$work/nested.lua"
GRAFT_HOT=0 GRAFT_REPORT=1 run_target "$lua" -l graft "$work/nested.lua" 2>"$work/stderr"
shares=$(awk '/nested.lua/ && $1 ~ /%/ { sum += $1 + $2 + $3 } END { print int(sum) }' "$work/stderr")
check "a tick in a coroutine is not also its resumer's" test "$shares" -gt 0 -a "$shares" -le 101

run_chunks='local sum = 0
    repeat spin(1000) until graft.statistics().entries > 0
    for i = 1, 20000 do sum = sum + load("local n = 0 for i = 1, 300 do n = n + 1 end return n")() end'
GRAFT_HOT=0 GRAFT_STATS=$work/stats.json prints "chunks that run once" 6000000 "$load $spin $run_chunks print(sum)"
check "few of them are recorded" test "$(statistic "$work/stats.json" recorded)" -lt 1000000

printf 'dump\tpcall\tdump\n' >"$work/expected"
check_modes "$work/expected" "$lua" "$here/early-copies.lua"

# The program sends the signal itself, through a shell that waits for the word, so nothing is timed.
for endless in 'while true do n = n + 1 if n == 90000 then alarm() end end' \
    'local function f(d) n = n + 1 if n == 90000 then alarm() end return d > 0 and f(d - 1) + f(d - 1) or 1 end f(60)'; do
    echo "local n, pipe = 0, io.popen('read -r word && kill -INT \$PPID', 'w')
        local function alarm() pipe:write('now', string.char(10)):flush() end $endless" >"$work/endless.lua"
    GRAFT_HOT=1 GRAFT_STATS=$work/stats.json run_target "$lua" -l graft "$work/endless.lua" 2>"$work/stderr"
    # An interruption before the alarm has returned is in one of its functions, which have names.
    if [ $? -eq 1 ] && grep -q 'interrupted!' "$work/stderr" && [ "$(grep -c '\[C\]: in ?' "$work/stderr")" -eq 1 ] &&
        [ "$(statistic "$work/stats.json" entries)" -gt 0 ]; then
        pass "Ctrl-C stops $endless"
    else
        fail "Ctrl-C: $(head -n 5 "$work/stderr")"
    fi
done

if objdump -p "$modules/graft.so" | grep NEEDED | grep -q -e libgraft -e liblua; then
    fail "the module links the plugin or Lua"
else
    pass "the module links neither the plugin nor Lua"
fi
finish
