#!/bin/bash
# Random programs whose types and metatables change once they are hot compute what the interpreter does.
# ci/cross: arm64 armhf armel
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

count=30
if emulated; then count=4; fi
GRAFT_VERIFY=1 like_stock --modes hot -- "$here/run_random.lua" 1 "$count"
[ "$(statistic "$work/stats.json" failed)" -eq 0 ] || fail "a region could not be compiled"
like_stock --modes stress -- "$here/run_random.lua" 1001 "$count"
finish
