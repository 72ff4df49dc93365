#!/bin/bash
# One script for each kind of fault; also with too little address space for guard pages.
# ci/cross: arm64 armhf armel
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

require_command wast2json
for mode in $modes; do check_scripts "$mode" 0 "$here/cases"; done
if ! emulated && ! sanitized; then
    ulimit -v 1000000
    check_scripts hot 0 "$here/cases"
fi
finish
