#!/bin/bash
# Usage: fuzz.sh FIRST_SEED SECONDS KEEP_FOLDER
# Compares random modules with the interpreter, under each way of tiering in turn, until the time is up.
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

require_file "$build/hosts/wasm/tests/random-modules"
seed=$1 batch=100 failed=0
mkdir -p "$3"
cd "$3" || exit
settings=("GRAFT_HOT=1" "GRAFT_HOT=2 GRAFT_STRESS=exits" "GRAFT_HOT=5" "GRAFT_HOT=1 GRAFT_TIERS=baseline" "GRAFT_HOT=3" "GRAFT=on")
while [ "$SECONDS" -lt "$2" ]; do
    read -ra setting <<<"${settings[(seed - $1) / batch % ${#settings[@]}]}"
    if ! env GRAFT_VERIFY=1 "${setting[@]}" "${emulator[@]}" "$build/hosts/wasm/tests/random-modules" "$seed" "$batch" >/dev/null; then
        echo "That was with ${setting[*]}"
        failed=$((failed + 1))
    fi
    seed=$((seed + batch))
done
echo "$((seed - $1)) programs, $failed failed"
[ "$failed" -eq 0 ]
