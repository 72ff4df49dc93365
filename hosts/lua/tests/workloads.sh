#!/bin/bash
# The benchmarks give their expected output in every mode.
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

for program in "$here"/../bench/workloads/*.lua; do
    if runs_here "$program"; then check_modes "${program%.lua}.out" "$lua" -l graft "$program"; fi
done
finish
