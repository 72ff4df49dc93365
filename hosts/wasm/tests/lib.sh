# shellcheck shell=bash
# What the wasm host's tests share, on top of tests/host-lib.sh.

# shellcheck source=tests/host-lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../../tests/host-lib.sh"

# shellcheck disable=SC2034 # read by the tests
here=$root/hosts/wasm/tests
wasm=$build/graft-wasm
# shellcheck disable=SC2034
modes=${GRAFT_TEST_MODES:-off baseline hot stress}

# build_c SOURCE: compiles it to $work/NAME.wasm.
build_c() {
    require_command clang
    clang --target=wasm32-wasi --sysroot=/usr -O2 -msimd128 -isystem /usr/include/stb "$1" \
        -o "$work/$(basename "$1" .c).wasm" || skip "clang cannot build for wasm32-wasi"
}

# assemble NAME [OPTION...]: converts the text on stdin to $work/NAME.wasm.
assemble() {
    require_command wat2wasm
    wat2wasm --debug-names "${@:2}" -o "$work/$1.wasm" - || fail "wat2wasm refuses $1"
}

# For the text format of WebAssembly 3.0.
require_assembler() {
    require_command node wat2wasm
    npm_package "$(<"$here/jco-version")" >/dev/null || exit
}

# in_mode off|baseline|hot|stress COMMAND...
in_mode() {
    case $1 in
    off) GRAFT=off "${@:2}" ;;
    baseline) GRAFT_VERIFY=1 GRAFT_HOT=1 GRAFT_TIERS=baseline "${@:2}" ;;
    hot) GRAFT_VERIFY=1 GRAFT_HOT=1 "${@:2}" ;;
    background) GRAFT_VERIFY=1 GRAFT_HOT=2 GRAFT_BACKGROUND=always "${@:2}" ;;
    stress) GRAFT_VERIFY=1 GRAFT_HOT=2 GRAFT_STRESS=exits "${@:2}" ;;
    *) "${@:2}" ;;
    esac
}

# expect STATUS PATTERN ARGUMENT...: graft-wasm ends so, and all that it printed matches the shell pattern.
expect() {
    local output status=0
    output=$(run_target "$wasm" "${@:3}" 2>&1) || status=$?
    # shellcheck disable=SC2053 # the pattern is meant as one
    if [ "$status" -eq "$1" ] && [[ $output == $2 ]]; then
        pass "${*:3}"
    else
        fail "${*:3}: status $status, not $1, or this does not match '$2': $output"
    fi
}

# check_scripts MODE SKIPPED PATH...: no check fails, that many are skipped, and compiled code ran.
check_scripts() {
    local stats=$work/scripts.json
    GRAFT_TEST_BUILD=$build GRAFT_STATS=$stats in_mode "$1" "$root/ci/wasm-spec" "${@:3}" >"$work/log"
    tail -n 40 "$work/log"
    if ! grep -qE "^[1-9][0-9]* passed, 0 failed, $2 skipped$" "$work/log"; then
        fail "[$1] ${*:3}"
    elif [ "$1" != off ] && [ "$(statistic "$stats" entries)" -eq 0 ]; then
        fail "[$1] no compiled code ran"
    elif [ "$1" = baseline ] && [ "$(statistic "$stats" stitched)" -eq 0 ]; then
        fail "[$1] no function was stitched"
    elif [ "$1" = stress ] && [ "$(statistic "$stats" exits)" -eq 0 ]; then
        fail "[$1] no exit was taken"
    elif [ "$(statistic "$stats" failed)" -ne 0 ]; then
        fail "[$1] some functions did not compile"
    else
        pass "[$1] ${*:3}"
    fi
}

# The sanitizers need more address space than the tests of `ulimit -v` leave.
sanitized() {
    grep -qE '__[at]san_init' "$wasm"
}
