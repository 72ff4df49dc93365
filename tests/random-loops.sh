#!/usr/bin/env bash
# usage: tests/random-loops.sh [SEED COUNT]
# Random loops over memory give the same results, traps and bytes when vectorised or revectorised, and many are.
# ci/cross: arm64 armhf
. "$(dirname "$0")/host-lib.sh"

export GRAFT_VERIFY=1
if emulated; then
    check "random loops" run_target "$build/random-loops" "${1-1}" "${2-400}" 18
    finish
fi

doubled=0
if grep -qw avx2 /proc/cpuinfo; then doubled=25; fi
check "random loops" run_target "$build/random-loops" "${1-1}" "${2-4000}" 28 $doubled
if [ "$(uname -m)" = x86_64 ]; then
    GRAFT_CPU=-avx,-avx2 check "without AVX" run_target "$build/random-loops" "${1-10000}" "${2-1000}" 28
fi
finish
