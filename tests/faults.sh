#!/usr/bin/env bash
# Under each host that is built, a program gives stock's output while the plugin's Nth call for memory fails,
# for every N; while all from the Nth on fail; without executable memory; with the smallest code cache; and
# with little address space.
. "$(dirname "$0")/ir-lib.sh"

programs=$root/tests/faults
export GRAFT_PLUGIN=$build/.libs/libgraft-faulty.so GRAFT_HOT=2
require_file "$GRAFT_PLUGIN"

# gives_expected COMMAND...: leaves the errors in $work/errors.
gives_expected() {
    local output
    output=$("$@" 2>"$work/errors") && [ "$output" = "$expected" ] && return
    printf '%s\n' "$output" "$(<"$work/errors")"
    return 1
}

was_refused() {
    [[ $(<"$work/errors") == *"faults: refused"* ]]
}

# fail_each_call HOST SUFFIX COMMAND...
fail_each_call() {
    local n
    for ((n = 1; ; n++)); do
        if ! GRAFT_TEST_FAIL=$n$2 gives_expected "${@:3}"; then
            fail "$1 with GRAFT_TEST_FAIL=$n$2"
            return
        fi
        was_refused || break
    done
    check "$1 with GRAFT_TEST_FAIL=N$2, for N up to $((n - 1))" test "$n" -gt 10
}

# Starts from the least that the interpreter alone needs, in steps of 256 KB. The interpreter may then run out
# itself, and say so; nothing may crash or give other output.
# shellcheck disable=SC2317 # run by check
survives_little_address_space() {
    local low=0 high=4096 steps status
    while [ $((high - low)) -gt 1 ]; do
        steps=$(((low + high) / 2))
        if (ulimit -v $((steps * 256)) && GRAFT=off gives_expected "$@") >/dev/null 2>&1; then high=$steps; else low=$steps; fi
    done
    for ((steps = high; steps < high + 24; steps++)); do
        status=0
        (ulimit -v $((steps * 256)) && exec "$@") >"$work/output" 2>"$work/errors" || status=$?
        [ "$status" -eq 0 ] && [ "$(<"$work/output")" = "$expected" ] && continue
        [[ $status =~ ^(1|134|255)$ ]] && grep -qiE "out of memory|not enough memory|allocate memory" "$work/output" "$work/errors" && continue
        echo "status $status with ulimit -v $((steps * 256)): $(<"$work/errors")"
        return 1
    done
    [ "$status" -eq 0 ]
}

# try_host HOST COMMAND...
try_host() {
    expected=$(GRAFT=off "${@:2}")
    GRAFT_STATS=$work/stats check "$1 without faults" gives_expected "${@:2}"
    check "$1 runs compiled code" test -n "$expected" -a "$(statistic "$work/stats" entries)" -gt 0
    fail_each_call "$1" "" "${@:2}"
    fail_each_call "$1" + "${@:2}"
    GRAFT_TEST_FAIL="exec" check "$1 without executable memory" gives_expected "${@:2}"
    check "$1 asked for executable memory" was_refused
    GRAFT_CODE_LIMIT=4K check "$1 with a code cache of 4K" gives_expected "${@:2}"
    # A sanitizer needs more address space than any limit here leaves.
    grep -qE '__[at]san_init' "$GRAFT_PLUGIN" || check "$1 with little address space" survives_little_address_space "${@:2}"
}

if [ -f "$build/hosts/lua/5.4/.libs/graft.so" ]; then
    require_command lua5.4
    LUA_CPATH_5_4="$build/hosts/lua/5.4/.libs/?.so" try_host lua lua5.4 -l graft "$programs/program.lua"
fi
if [ -f "$build/hosts/php/.libs/graft.so" ]; then
    php=${GRAFT_TEST_PHP:-$(sed -n 's/^PHP_BINARY = //p' "$build/Makefile")}
    try_host php "$php" -n -d "extension=$build/hosts/php/.libs/graft.so" "$programs/program.php"
fi
if [ -f "$build/graft-wasm" ]; then
    require_command wat2wasm
    wat2wasm -o "$work/program.wasm" "$programs/program.wat"
    try_host wasm "$build/graft-wasm" --invoke main "$work/program.wasm"
fi
[ $((checks_passed + checks_failed)) -gt 0 ] || skip "no host is built"
finish
