#!/usr/bin/env bash
# check_modes must notice each way in which a host can go wrong. A script stands in for the host.
. "$(dirname "$0")/../../tests/host-lib.sh"

echo right >"$work/expected"
cat >"$work/host" <<'SCRIPT'
#!/bin/sh
# Arguments: output under stress, entries, exits, exit status.
if [ "$GRAFT_HOT:$GRAFT_STRESS" = 2:exits ]; then echo "$1"; else echo right; fi
echo "{\"forced_exits\": 9, \"entries\": $2, \"exits\":$3}" >"$GRAFT_STATS"
exit "$4"
SCRIPT

# expect TEXT HOST_ARGUMENT...: the report of the checks contains TEXT.
expect() {
    local report
    report=$(
        unset GRAFT_TEST_MODES
        emulator=(sh)
        check_modes "$work/expected" "$work/host" "${@:2}"
        echo "failures: $checks_failed"
    )
    if [[ $report == *"$1"* ]]; then pass "$1"; else fail "no '$1' in: $report"; fi
}

expect "failures: 0" right 1 1 0
expect "[stress] wrong output" wrong 1 1 0
expect "[hot] no compiled code ran" right 0 1 0
expect "[stress] no exit was taken" right 1 0 0
expect "[default] exit status 3, not 0" right 1 1 3
finish
