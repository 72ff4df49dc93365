#!/bin/bash
# Usage: fuzz.sh FIRST_SEED SECONDS KEEP_FOLDER
# Runs random Lua programs with and without Graft until the time is up, and keeps those that differ, shrunk.
# Under default settings, they must also stay near stock in memory and in finalizers that wait.
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

[ $# -eq 3 ] || die "usage: fuzz.sh FIRST_SEED SECONDS KEEP_FOLDER"
seed=$1 keep=$3 turn=$(($1 / 100)) programs=0 failed=0 regions=0 entries=0
modes=(GRAFT_HOT=1 "GRAFT_HOT=24 GRAFT_STRESS=exits" GRAFT_HOT=40 GRAFT_HOT=16 "GRAFT_HOT=6 GRAFT_STRESS=exits" GRAFT_HOT=30
    "GRAFT_HOT=40 GRAFT_STRESS=exits" "GRAFT_HOT=2 GRAFT_TIERS=baseline"
    "PERIOD=211 GRAFT_HOT=2" "PERIOD=1009 GRAFT_HOT=16 GRAFT_STRESS=exits" REPEATS=60 REPEATS=60)
export GRAFT_TEST_TIMEOUT=${GRAFT_TEST_TIMEOUT:-60}

stock() {
    PERIOD=$period REPEATS=$repeats MEASURES=$work/stock-measures run_target "$lua" -l os "$here/run_random.lua" "$@" 2>/dev/null
}

# differs ARGUMENT...: whether the interpreter alone ends well, and Graft does something else.
differs() {
    stock "$@" >"$work/expected" || return
    (export "${settings[@]}" GRAFT_VERIFY=1 GRAFT_STATS="$work/stats.json" MEASURES="$work/measures" &&
        run_target "$lua" -l graft "$here/run_random.lua" "$@" >"$work/actual" 2>/dev/null) || return 0
    ! cmp -s "$work/expected" "$work/actual"
}

# shrink FILE: drops runs of lines for as long as the difference stays.
shrink() {
    local length line
    for length in 16 8 4 3 2 1 1; do
        for ((line = $(wc -l <"$1") - length + 1; line > 0; line -= (length + 3) / 4)); do
            sed "$line,+$((length - 1))d" "$1" >"$work/smaller.lua"
            if GRAFT_TEST_TIMEOUT=3 differs "$work/smaller.lua"; then cp "$work/smaller.lua" "$1"; fi
        done
    done
}

# Lua seeds its hashes anew in each process, and now and then that shows in a table's border.
stock_varies() {
    local try
    for ((try = 0; try < 300; try++)); do
        [ "$(stock "$1" 1)" = "$2" ] || return 0
    done
    return 1
}

# Prints the first expected line that is missing although stock always gives it. Fails if stock varies in all
# the missing lines; with none missing, the difference is in the status or in extra output, and stands.
repeatable_difference() {
    local lines line
    mapfile -t lines < <(diff "$work/expected" "$work/actual" | sed -n 's/^< //p')
    for line in "${lines[@]}"; do
        stock_varies "${line%%$'\t'*}" "$line" || { echo "$line" && return; }
    done
    [ ${#lines[@]} -eq 0 ]
}

# Prints the measures that are well above stock's. The constants allow for what Graft itself keeps.
excesses() {
    paste -d ' ' "$work/stock-measures" "$work/measures" | awk '
        $1 == "process" { if ($5 > 1.25 * $2 + 16384) print "the process peaks at", $5, "KB against", $2; next }
        $5 > 2 * $2 + 128 { print "program", $1, "peaks at", $5, "KB against", $2 }
        $6 > 2 * $3 + 128 { print "program", $1, "has", $6, "finalizers waiting against", $3 }' | grep .
}

for (( ; SECONDS < $2; seed += batch, programs += batch, turn++)); do
    read -ra settings <<<"${modes[turn % ${#modes[@]}]/exits/exits:$((seed % 1000000))}"
    batch=100 repeats=1 period=
    if [[ ${settings[0]} == PERIOD=* ]]; then period=${settings[0]#*=}; fi
    if [[ ${settings[0]} == REPEATS=* ]]; then batch=5 repeats=${settings[0]#*=}; fi
    if differs "$seed" "$batch"; then
        line=$(repeatable_difference) || continue
        culprit=${line%%$'\t'*}
        failed=$((failed + 1)) kept=$keep/lua$version-${culprit:=$seed}.lua
        echo "program $culprit differs: ${settings[*]} lua -l graft run_random.lua $seed $batch"
        mkdir -p "$keep"
        stock "$culprit" >"$kept"
        if differs "$kept"; then shrink "$kept"; fi
    elif [ "$(wc -l <"$work/expected")" -ne "$batch" ]; then
        programs=$((programs - batch))
        echo "left out the programs from $seed on, which the interpreter alone does not finish"
    elif [ "$(statistic "$work/stats.json" entries)" -eq 0 ]; then
        failed=$((failed + 1))
        echo "no compiled code ran in the programs from $seed on"
    elif [ "$(statistic "$work/stats.json" failed)" -gt 0 ]; then
        failed=$((failed + 1))
        echo "a compilation failed: ${settings[*]} GRAFT_VERIFY=1 lua -l graft run_random.lua $seed $batch"
    elif [ "$repeats" -gt 1 ] && excesses; then
        failed=$((failed + 1))
        echo "that was under: ${settings[*]} lua -l graft run_random.lua $seed $batch"
    else
        regions=$((regions + $(statistic "$work/stats.json" regions)))
        entries=$((entries + $(statistic "$work/stats.json" entries)))
    fi
done
echo "$programs programs, $failed failed; $regions regions compiled, and entered $entries times"
[ "$failed" -eq 0 ] && [ "$programs" -gt 0 ]
