#!/bin/bash
# The benchmark workloads give their expected output; also under limits on memory and on code.
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

workloads=$root/hosts/wasm/bench/workloads
for source in "$workloads"/*.c; do
    build_c "$source"
    check_modes --modes "default baseline hot" "${source%.c}.out" "$wasm" "$work/$(basename "$source" .c).wasm"
done
check_modes --modes stress "$workloads/image_blend.out" "$wasm" "$work/image_blend.wasm"
GRAFT_CODE_LIMIT=64K check_modes --modes hot "$workloads/word_index.out" "$wasm" "$work/word_index.wasm"
if ! sanitized; then
    ulimit -v 200000
    check_modes --modes hot "$workloads/word_index.out" "$wasm" "$work/word_index.wasm"
fi
finish
