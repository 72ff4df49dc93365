#!/bin/bash
# Programs that look for Graft, through the debug library, the collector and the order of tables, do not find it.
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

for program in "$here"/like_stock/*.lua; do
    if runs_here "$program"; then like_stock -- "$program"; fi
done
if [ "$version" = 5.5 ]; then
    GRAFT_TIERS=optimising GRAFT_STATS=$work/stats.json run_in_mode hot "$lua" -l graft "$here/like_stock/long_array_loops.lua" >"$work/stdout"
    check "loops over arrays are vectorised" test "$(statistic "$work/stats.json" vectorised)" -ge 13
fi
like_stock --status 1 -- "$here/uncaught_error.lua"
for megabytes in 10 30; do like_stock -- "$here/overflow_in_cycle.lua" "$megabytes"; done

# The limits hold to the end of the script.
is_sanitized || ulimit -s 1024
like_stock -- "$here/like_stock/recursion.lua"
ulimit -n 1024
# Whether the collector of Lua 5.3 keeps up with this one hangs on a few bytes, also in stock.
[ "$version" = 5.3 ] || like_stock -- "$here/limited/finalizers_close_files.lua"
if [ -z "${ASAN_OPTIONS-}" ] && ! emulated; then
    ulimit -v 100000
    # Compiling runs out of memory too.
    like_stock --failures 10 -- "$here/limited/recovers_from_exhaustion.lua"
fi
finish
