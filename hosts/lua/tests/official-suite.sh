#!/bin/bash
# Usage: official-suite.sh FOLDER
# Runs Lua's own tests (the testes folder of the same release as the interpreter) in every mode.
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

[ $# -eq 1 ] || die "usage: official-suite.sh FOLDER"
[ -f "$1/all.lua" ] || die "$1 has no all.lua"
cp -R "$1" "$work/suite"
cd "$work/suite" || exit
for mode in default hot stress; do
    GRAFT_STATS=$work/stats.json run_in_mode "$mode" "$lua" -l graft -e _U=true all.lua </dev/null >"$work/log" 2>&1
    if ! grep -q 'final OK' "$work/log"; then
        fail "[$mode] the suite stopped early"
        tail -n 20 "$work/log"
    elif [ "$(statistic "$work/stats.json" entries)" -eq 0 ]; then
        fail "[$mode] no compiled code ran"
    else
        pass "[$mode] final OK"
    fi
done
finish
