#!/usr/bin/env bash
# Calls with random signatures against libffi, on each processor model when emulated.
# ci/cross: arm64 armhf armel
# shellcheck source=tests/ir-lib.sh
. "$(dirname "$0")/../ir-lib.sh"

if emulated; then
    for model in $(processor_models "$GRAFT_TEST_ARCHITECTURE"); do
        check "signatures on $model" run_target -cpu "$model" "$build/tests/backend/signatures"
    done
else
    check "signatures" run_target "$build/tests/backend/signatures"
fi
finish
