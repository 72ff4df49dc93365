#!/bin/bash
# Usage: fuzz.sh FIRST_SEED SECONDS KEEP_FOLDER
# Runs random Lua programs with and without Graft until the time is up, and keeps those that differ.
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

[ $# -eq 3 ] || die "usage: fuzz.sh FIRST_SEED SECONDS KEEP_FOLDER"
seed=$1 keep=$3 batch=20 programs=0 failed=0

# agrees FIRST_SEED COUNT. Each batch has a mode of its own.
agrees() {
    local settings=("GRAFT_HOT=$((seed / batch % 3 * 4 + 1))")
    if ((seed / batch % 2)); then settings+=("GRAFT_STRESS=exits:$seed"); fi
    run_target "$lua" "$here/run_random.lua" "$@" >"$work/expected" &&
        (export "${settings[@]}" && run_target "$lua" -l graft "$here/run_random.lua" "$@" >"$work/actual") &&
        cmp -s "$work/expected" "$work/actual" && return
    echo "seeds $1 to $(($1 + $2 - 1)) differ with ${settings[*]}"
    return 1
}

for (( ; SECONDS < $2; seed += batch, programs += batch)); do
    agrees "$seed" "$batch" && continue
    failed=$((failed + 1))
    culprit=$(diff "$work/expected" "$work/actual" | sed -n 's/^< \([0-9]*\).*/\1/p' | head -n 1)
    mkdir -p "$keep"
    run_target "$lua" "$here/run_random.lua" "${culprit:-$seed}" >"$keep/lua-${culprit:-$seed}.lua"
done
echo "$programs programs, $failed failed"
[ "$failed" -eq 0 ]
