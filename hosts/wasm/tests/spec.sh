#!/bin/bash
# The specification's core and SIMD tests, from the folder WASM_SPEC names.
# ci/cross: arm64 armhf armel
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

scripts=${WASM_SPEC:-$root/../shared/wasm-spec}
require_file "$scripts"
require_command wast2json
if emulated; then modes=hot; fi
for mode in $modes; do check_scripts "$mode" 1077 "$scripts"; done
finish
