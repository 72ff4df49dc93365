#!/usr/bin/env bash
# Each small program in cases/ gives its expected output in every mode, and stock's with opcache on.
# The .out files are those of a 64-bit PHP 8.2, so any other interpreter is its own reference.
# ci/cross: arm64 armhf armel

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

export GRAFT_VERIFY=1
is_reference=$(run_target "${php[@]}" -r 'echo PHP_INT_SIZE === 8 && PHP_VERSION_ID < 80300 ? "yes" : "no";')
cd "$tests/cases" || exit
for program in *.php; do
    if [ "$is_reference" = yes ]; then
        check_modes --modes "default hot stress baseline" "${program%.php}.out" "${graft[@]}" "$program"
    else
        matches_stock -- "$program"
    fi
    emulated || matches_stock --modes "hot stress" -- "${opcache[@]}" "$program"
done
finish
