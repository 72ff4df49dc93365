#!/usr/bin/env bash
# Usage: fuzz.sh [FIRST_SEED SECONDS KEEP_FOLDER]
# Random programs give stock's output and status when hot and under stress, every third with opcache.
# Programs that do not are kept in the folder. Without arguments, runs a fixed few.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

first=${1:-1} keep=${3-} count=0 failed=0 compiled=0
export GRAFT_VERIFY=1

outcome() {
    GRAFT_TEST_TIMEOUT=20 "$@" -d memory_limit=64M "${options[@]}" "$work/program.php" 2>&1
    echo "status $?"
}

while if [ $# -eq 0 ]; then [ "$count" -lt 60 ]; else [ "$SECONDS" -lt "$2" ]; fi; do
    seed=$((first + count++)) options=()
    [ $((seed % 3)) -ne 0 ] || options=("${opcache[@]}")
    run_target "${php[@]}" "$tests/random_program.php" "$seed" >"$work/program.php" || die "seed $seed makes no program"
    expected=$(outcome run_target "${php[@]}")
    # Where memory or time runs out depends on more than the program.
    [[ $expected != *"Allowed memory size"* && $expected != *"status 124" ]] || continue
    for mode in hot stress; do
        if [ "$(GRAFT_STATS=$work/stats outcome run_in_mode "$mode" "${graft[@]}")" != "$expected" ] ||
            [ "$(statistic "$work/stats" failed)" -gt 0 ]; then
            echo "seed $seed differs [$mode] ${options[*]}"
            [ -z "$keep" ] || { mkdir -p "$keep" && cp "$work/program.php" "$keep/php-$seed.php"; }
            failed=$((failed + 1))
            break
        fi
    done
    [ "$(statistic "$work/stats" entries)" -eq 0 ] || compiled=$((compiled + 1))
done
[ $((compiled * 2)) -gt "$count" ] || die "only $compiled of $count programs ran compiled code"
echo "$count programs, $failed failed"
[ "$failed" -eq 0 ]
