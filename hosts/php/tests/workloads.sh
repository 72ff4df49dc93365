#!/usr/bin/env bash
# The benchmark workloads give their expected output in every mode.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

for program in "$tests"/../bench/workloads/*.php; do
    check_modes "${program%.php}.out" "${graft[@]}" "$program"
done
finish
