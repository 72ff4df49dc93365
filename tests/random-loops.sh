#!/usr/bin/env bash
# usage: tests/random-loops.sh [SEED COUNT]
# Random loops over memory give the same results, traps and bytes when vectorised, and many of them are.
# ci/cross: arm64 armhf
. "$(dirname "$0")/host-lib.sh"

export GRAFT_VERIFY=1
if emulated; then
    check "random loops" run_target "$build/random-loops" "${1-1}" "${2-300}" 25
    finish
fi

check "random loops" run_target "$build/random-loops" "${1-1}" "${2-3000}" 40
if [ "$(uname -m)" = x86_64 ]; then
    GRAFT_CPU=-avx,-avx2 check "without AVX" run_target "$build/random-loops" "${1-10000}" "${2-1000}" 40
fi
finish
