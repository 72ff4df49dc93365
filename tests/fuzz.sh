#!/usr/bin/env bash
# A seeded slice of the fuzz targets: mutated IR text, and random calls to the ABI.
. "$(dirname "$0")/ir-lib.sh"

mapfile -t files < <(find "$root/tests/ir" -name '*.gir' | LC_ALL=C sort)
check "mutated IR text" run_target "$build/fuzz-ir-text" 10000 "${files[@]}"
check "random ABI calls" run_target "$build/fuzz-abi-calls" 10000
check "random translations of regions" run_target "$build/fuzz-region-calls" 3000
finish
