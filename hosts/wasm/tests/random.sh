#!/bin/bash
# A seeded slice of random modules, compiled against interpreted.
# ci/cross: arm64 armhf armel
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

# slice SEED LEAST_WITH_EXITS [LEAST_COMPILED]
slice() {
    local summary
    summary=$(cd "$work" && run_target "$build/hosts/wasm/tests/random-modules" "$1" "$count")
    if [[ $summary =~ ^$count\ modules\ agreed,\ ([0-9]+)\ ran\ compiled\ code,\ ([0-9]+) ]] &&
        [ "${BASH_REMATCH[1]}" -ge "${3:-$count}" ] && [ "${BASH_REMATCH[2]}" -ge "$2" ]; then
        pass "$summary"
    else
        fail "from seed $1: $summary"
    fi
}

count=300
if emulated; then count=15; fi
in_mode hot slice 0 0
in_mode baseline slice 5000 0 $((count * 2 / 3))
in_mode stress slice 1000 $((count / 2))
# Here a module may end before any of its optimised code is ready.
in_mode background slice 6000 0 $((count / 2))
# This compiles loops as they run, inlines, and leaves blocks out.
GRAFT_VERIFY=1 GRAFT_HOT=5 slice 2000 0
# With default settings the calls go on until the code is hot.
slice 4000 0
if ! emulated && ! sanitized; then
    ulimit -v 1000000
    GRAFT_HOT=3 slice 3000 0
fi
finish
