#!/bin/bash
# Vector and saturation lowering against the evaluator. Under emulation, only the native ways, and briefly.
# ci/cross: arm64 armhf armel
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../host-lib.sh"

effort=1
if emulated; then effort=0; fi
if run_target "$build/vector-test" "$effort"; then pass "vector lowering"; else fail "vector lowering"; fi
finish
