#!/usr/bin/env bash
# Usage: requests.sh [FIRST_SEED SECONDS]
# Persistent code holds no fact of one request: a sequence of requests in one process gives the interpreter's
# output, for the program in requests/ and for random ones whose requests load different parts. To see one of
# those: php fuzz/generate_requests.php SEED 1 FOLDER.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

php=("${php[0]/\/bin\/php//bin/php-cgi}" -n -q)
require_file "${php[0]}"
generate=("${graft[0]}" -n "$tests/fuzz/generate_requests.php")
graft=("${php[@]}" -d "extension=$extension")
export REQUEST_COUNTER=$work/counter

matches_stock -- "${opcache[@]}" -T 9 "$tests/requests/index.php" 2>/dev/null
check "all requests were served" grep -q '^request 8: ' "$work/expected"

# These cases reach what only persistent code does: names by the recording, and frames without a cache.
for name in autoloaders-change-as-they-run exceptions-are-caught framework-idioms overloads-and-named-arguments; do
    matches_stock --modes "default stress" -- "${opcache[@]}" -T 2 "$tests/cases/$name.php" 2>/dev/null
done

size=10 seed=${1:-1}
while :; do
    folder=$work/from-seed-$seed
    requests=$(mkdir "$folder" && run_target "${generate[@]}" "$seed" "$size" "$folder") || die "seed $seed makes no programs"
    matches_stock -- "${opcache[@]}" -T "$requests" "$folder/index.php" 2>/dev/null
    check "all requests were served" [ "$(grep -cE '^seed [0-9]+, request [0-9]+: ' "$work/expected")" -eq "$requests" ]
    rm -r "$folder"
    seed=$((seed + size))
    [ "$SECONDS" -lt "${2:-0}" ] || finish
done
