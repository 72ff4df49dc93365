#!/usr/bin/env bash
# Usage: fuzz.sh [FIRST_SEED SECONDS KEEP_FOLDER]
# Random programs give the interpreter's output and status, and leave as many objects and bytes behind. Batches
# take turns: hot or under stress, with or without opcache, on PHP's heap or on one that spoils freed memory.
# Every ninth batch has longer programs, for default settings; their peak of memory must be near the interpreter's too.
# Programs that differ are shrunk and kept in the folder. Without arguments, runs each kind of batch once.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

seed=${1:-1} keep=${3-} batches=0 made=0 count=0 compiled=0 failed=0

# outcomes PROGRAM...: a line for each program that ends normally when interpreted, then Graft's lines for those.
# Where memory or time runs out depends on more than the program.
outcomes() {
    local command=("${graft[@]}" "${options[@]}" -d zend.exception_ignore_args=0)
    if [ "$mode" = default ]; then
        command+=(-d memory_limit=64M "$tests/fuzz/run.php" --long)
    else
        command+=(-d memory_limit=16M "$tests/fuzz/run.php")
    fi
    (export "${heap[@]}" USE_ZEND_ALLOC=1 GRAFT=off && run_target "${command[@]}" "$@") 2>&1 |
        grep -aE '^php-[0-9a-z]+\.php [0-9a-f]{32} -( [0-9]+)? 0$' >"$work/expected"
    mapfile -t ended < <(sed "s| .*||; s|^|$work/|" "$work/expected")
    [ ${#ended[@]} -gt 0 ] || return
    (export "${heap[@]}" "GRAFT_STATS=$work/stats-%p" && run_in_mode "$mode" "${command[@]}" "${ended[@]}") >"$work/actual" 2>&1
}

# The fields are the name, the digest, the sign, perhaps the peak, and the status.
differing() {
    awk 'FILENAME == ARGV[1] { actual[$1] = $0; next }
        split(actual[$1], got) != NF || got[2] != $2 "" || got[NF] != 0 ||
            (NF == 5 && got[4] > 1.2 * $4 + 256) { print $1 }' "$work/actual" "$work/expected"
}

# shrink PROGRAM: deletes every line that the difference does not need.
shrink() {
    local line
    for ((line = $(wc -l <"$1"); line > 1; line--)); do
        sed "${line}d" "$1" >"$work/php-smaller.php"
        if outcomes "$work/php-smaller.php" && [ -n "$(differing)" ]; then cp "$work/php-smaller.php" "$1"; fi
    done
}

while if [ $# -eq 0 ]; then [ "$batches" -lt 9 ]; else [ "$SECONDS" -lt "$2" ]; fi; do
    kind=$((batches % 9)) mode=hot options=() heap=() size=$(($# ? 50 : 20)) rounds=0
    ((kind & 1)) && mode=stress
    ((kind & 2 || (kind == 8 && batches & 1))) && options=("${opcache[@]}")
    ((kind & 4)) && heap=(USE_ZEND_ALLOC=0 MALLOC_PERTURB_=85 GLIBC_TUNABLES=glibc.malloc.tcache_count=0)
    ((kind == 8)) && mode=default size=8 rounds=160
    rm -f "$work"/{php,stats}-*
    run_target "${php[@]}" "$tests/fuzz/generate.php" "$seed" "$size" "$work" "$rounds" || die "seed $seed makes no programs"
    outcomes "$work"/php-*.php || die "no program from seed $seed ends normally"
    made=$((made + size)) count=$((count + ${#ended[@]})) compiled=$((compiled + $(grep -ac ' + ' "$work/actual")))
    if grep -qsE '"failed": [1-9]' "$work"/stats-*; then
        echo "a compilation failed in the batch from seed $seed [$mode]"
        failed=$((failed + 1))
    fi
    for name in $(differing); do
        echo "$name differs [$mode]${options:+ with opcache}${heap:+ on the C heap}"
        failed=$((failed + 1))
        [ -z "$keep" ] || { shrink "$work/$name" && mkdir -p "$keep" && cp "$work/$name" "$keep"; }
    done
    seed=$((seed + size)) batches=$((batches + 1))
done
echo "$count programs, $compiled of which ran compiled code; $failed failed"
[ $((count * 10)) -gt $((made * 9)) ] || die "too few of the $made programs ended normally"
[ $((compiled * 10)) -gt $((count * 9)) ] || die "too few programs ran compiled code"
[ "$failed" -eq 0 ]
