#!/bin/bash
# One script for each kind of fault; also with too little address space for guard pages.
# ci/cross: arm64 armhf armel
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

require_assembler
for mode in default $modes; do check_scripts "$mode" 0 "$here/cases"; done
if ! emulated; then
    check_scripts hot 0 "$here/cases/vectorised-loop-traps-in-order.wast"
    check "the loop was vectorised" [ "$(statistic "$work/scripts.json" vectorised)" -gt 0 ]
fi
if ! emulated && ! sanitized; then
    GRAFT_TEST_EMULATOR="prlimit --as=1000000000" check_scripts hot 0 "$here/cases"
fi
finish
