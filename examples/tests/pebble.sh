#!/usr/bin/env bash
# The stack machine's programs give what its interpreter alone does, and its adapter stays short.
# ci/cross: arm64 armhf armel
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../../tests/host-lib.sh"

pebble=$build/examples/pebble/pebble-tested
for name in objects endless; do
    check_modes --status 1 "$root/examples/tests/$name.out" "$pebble" "$root/examples/tests/$name.pebble"
done

sed 's/0.00390625/0.0625/' "$root/examples/pebble/loops.pebble" >"$work/loops.pebble"
sed 's/constant 37/constant 22/' "$root/examples/pebble/calls.pebble" >"$work/calls.pebble"
sed 's/constant 10000 /constant 30 /' "$root/examples/pebble/vectors.pebble" >"$work/vectors.pebble"
for name in loops calls vectors; do
    GRAFT=off record_output "$work/$name.out" "$pebble" "$work/$name.pebble"
    check_modes "$work/$name.out" "$pebble" "$work/$name.pebble"
done

# Were the two backward jumps loops of their own, each trip would leave compiled code.
GRAFT_HOT=20 GRAFT_STATS=$work/stats GRAFT_REPORT=1 run_target "$pebble" "$work/loops.pebble" \
    >/dev/null 2>"$work/report"
check "overlapping backward jumps make one loop" test "$(statistic "$work/stats" entries)" -lt 2000
check "the ends of loops are counted" test "$(statistic "$work/stats" leaves)" -gt 0
expect_match "and reported" "$work/report" '^ +[0-9]+  .*loops.pebble:[0-9]+: the region ends'

GRAFT_DUMP=exits,opt run_target "$pebble" "$work/vectors.pebble" >/dev/null 2>"$work/dump"
expect_match "exits make the objects that were sunk" "$work/dump" 'branch .* forcible'
expect_match "and the collector runs all the same" "$work/dump" 'exit from .*it is time to collect'

check "the adapter has at most 250 lines" test "$(wc -l <"$root/examples/pebble/adapter.c")" -le 250
finish
