#!/bin/bash
# Random programs whose types and metatables change once they are hot compute what the interpreter does.
# ci/cross: arm64 armhf armel
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

count=30
if emulated; then count=4; fi
like_stock --modes hot -- "$here/run_random.lua" 1 "$count"
like_stock --modes stress -- "$here/run_random.lua" 1001 "$count"
GRAFT_HOT=16 GRAFT_TIERS=optimising GRAFT_DUMP=opt run_target "$lua" -l graft "$here/run_random.lua" 8 1 \
    >"$work/stdout" 2>"$work/dump"
check "a recursion is compiled as a closed region" grep -q 'call @itself' "$work/dump"
PERIOD=211 like_stock --modes hot -- "$here/run_random.lua" 3001 $((count / 2))
REPEATS=60 like_stock --modes default -- "$here/run_random.lua" 2001 $((count / 10 + 1))
[[ ${GRAFT_TEST_MODES:-default} != *default* ]] ||
    check "compiled code ran under default settings" test "$(statistic "$work/stats.json" entries)" -gt 0
finish
