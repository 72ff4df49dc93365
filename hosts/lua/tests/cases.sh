#!/bin/bash
# Small programs, each for one kind of fault, give their expected output in every mode.
# ci/cross: arm64 armhf armel
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

: "${GRAFT_TEST_MODES:=default baseline hot stress}"
for program in "$here"/cases/*.lua; do
    runs_here "$program" || continue
    like_stock -- "$program"
    # The expected files are those of Debian's x86-64 build of 5.4.4.
    if ! emulated && "$lua" -v | grep -q 'Lua 5.4.4' && [ "$(uname -m)" = x86_64 ]; then
        cmp -s "$work/expected" "${program%.lua}.out" || fail "stock does not print ${program%.lua}.out"
    fi
done
finish
