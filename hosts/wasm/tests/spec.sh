#!/bin/bash
# The specification's tests for 3.0 and for legacy exceptions, from the folder WASM_SPEC names.
# ci/cross: arm64 armhf armel
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

scripts=${WASM_SPEC:-$root/../shared/wasm-spec-3.0}
require_file "$scripts"
require_assembler
if emulated; then modes=hot; fi
for mode in $modes; do check_scripts "$mode" 1236 "$scripts"; done
finish
