# shellcheck shell=bash
# Sourced by the hosts' tests: runs a program in each mode and checks that it gave the expected output
# and that compiled code ran. Sets $root, $build, $sysroot and $work (a folder removed at exit), and
# brings in ci/lib.sh. A test ends with `finish`.
#
#   GRAFT_TEST_BUILD      the build folder; by default the current one if configured, else build/
#   GRAFT_TEST_EMULATOR   words to put before each program, such as "qemu-arm -L SYSROOT"
#   GRAFT_TEST_SYSROOT    where the emulated system's interpreters are
#   GRAFT_TEST_MODES      runs only these of "default hot stress"
#   GRAFT_TEST_TIMEOUT    seconds after which a program counts as hung

# shellcheck source=ci/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../ci/lib.sh"

build=$root/build
if [ -f config.status ]; then build=$PWD; fi
build=$(cd "${GRAFT_TEST_BUILD:-$build}" && pwd) || die "there is no build to test; run ci/test"
# shellcheck disable=SC2034 # read by the tests
sysroot=${GRAFT_TEST_SYSROOT-}
read -ra emulator <<<"${GRAFT_TEST_EMULATOR-}"
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
checks_passed=0
checks_failed=0

# The user's own settings must not decide a test.
for setting in GRAFT "${!GRAFT_@}"; do
    [[ $setting == GRAFT_TEST_* ]] || unset "$setting"
done
export GRAFT_PLUGIN=$build/.libs/libgraft.so
export GRAFT_CACHE=off

pass() {
    checks_passed=$((checks_passed + 1))
    echo "ok: $*"
}

fail() {
    checks_failed=$((checks_failed + 1))
    echo "FAILED: $*" | tee -a "$work/failures"
}

# check NAME COMMAND...
check() {
    if "${@:2}"; then pass "$1"; else fail "$1"; fi
}

# expect_match NAME FILE PATTERN
expect_match() {
    if grep -aqE "$3" "$2"; then pass "$1"; else fail "$1: no /$3/ in: $(head -c 600 "$2")"; fi
}

# Fails if a check failed or none ran. Failures are repeated, since only a log's end is shown.
finish() {
    if [ "$checks_failed" -gt 0 ]; then cat "$work/failures"; fi
    echo "checks: $checks_passed right, $checks_failed wrong"
    if [ "$checks_failed" -eq 0 ] && [ "$checks_passed" -gt 0 ]; then exit 0; fi
    exit 1
}

# skip WHY: ends the test as skipped, unless a check has failed already.
skip() {
    [ "$checks_failed" -eq 0 ] || finish
    echo "SKIP: $*"
    exit "$skip_status"
}

is_sanitized() {
    grep -q '^CFLAGS = .*-fsanitize' "$build/Makefile"
}

require_file() {
    local path
    for path in "$@"; do [ -e "$path" ] || skip "$path is missing"; done
}

require_command() {
    local name
    for name in "$@"; do have "$name" || skip "$name is not installed"; done
}

# From here on huge pages seem quick, whatever the machine's state.
require_huge_pages() {
    [ -d /sys/kernel/mm/transparent_hugepage ] || skip "the kernel has no transparent huge pages"
    ! is_sanitized || skip "a sanitizer has a malloc and a clock of its own"
    require_file "$build/.libs/paced-pages.so"
    # LD_PRELOAD cannot name a path with spaces.
    cp "$build/.libs/paced-pages.so" "$work"
    export LD_PRELOAD=$work/paced-pages.so
}

emulated() {
    [ ${#emulator[@]} -gt 0 ]
}

# run_target PROGRAM ARGUMENT...: runs a program of the architecture under test.
run_target() {
    timeout --foreground --kill-after 5 "${GRAFT_TEST_TIMEOUT:-300}" "${emulator[@]}" "$@"
}

# record_output FILE PROGRAM ARGUMENT...: keeps a stock program's output as an expectation.
record_output() {
    local file=$1
    shift
    run_target "$@" </dev/null >"$file" || fail "stock ended with status $?: $*"
}

# statistic FILE KEY: that count in a GRAFT_STATS file, or 0 if the file or the key is missing.
statistic() {
    local pattern="\"$2\"[[:space:]]*:[[:space:]]*([0-9]+)"
    if [ -f "$1" ] && [[ $(<"$1") =~ $pattern ]]; then echo "${BASH_REMATCH[1]}"; else echo 0; fi
}

# run_in_mode default|baseline|hot|stress PROGRAM ARGUMENT...
run_in_mode() {
    case $1 in
    default) run_target "${@:2}" ;;
    baseline) GRAFT_VERIFY=1 GRAFT_HOT=1 GRAFT_TIERS=baseline run_target "${@:2}" ;;
    hot) GRAFT_VERIFY=1 GRAFT_HOT=1 run_target "${@:2}" ;;
    stress) GRAFT_VERIFY=1 GRAFT_HOT=2 GRAFT_STRESS=exits run_target "${@:2}" ;;
    *) die "unknown mode '$1'" ;;
    esac
}

# check_modes [--modes LIST] [--status N] [--no-entries] [--no-exits] [--failures N] EXPECTED PROGRAM ARGUMENT...
# One check per mode: stdout equals the file EXPECTED and the exit status is N (by default 0).
# Compiled code must have been entered when hot and under stress, and left by an exit under stress.
# At most N compilations (by default none) may fail, which is how the verifier speaks; it runs in those two modes.
check_modes() {
    local modes="default hot stress" wanted_status=0 least_entries=1 least_exits=1 most_failed=0
    while [[ $1 == --* ]]; do
        case $1 in
        --modes) modes=$2 && shift ;;
        --status) wanted_status=$2 && shift ;;
        --no-entries) least_entries=0 least_exits=0 ;;
        --no-exits) least_exits=0 ;;
        --failures) most_failed=$2 && shift ;;
        *) die "check_modes has no option $1" ;;
        esac
        shift
    done
    local expected=$1 mode status fault stats=$work/stats.json
    shift
    for mode in $modes; do
        [[ " ${GRAFT_TEST_MODES:-$mode} " == *" $mode "* ]] || continue
        rm -f "$stats"
        status=0
        GRAFT_STATS=$stats run_in_mode "$mode" "$@" </dev/null >"$work/stdout" 2>"$work/stderr" || status=$?
        if [ "$status" -ne "$wanted_status" ]; then
            fault="exit status $status, not $wanted_status"
        elif ! cmp -s "$expected" "$work/stdout"; then
            fault="wrong output"
        elif [ "$(statistic "$stats" failed)" -gt "$most_failed" ]; then
            fault="a compilation failed (GRAFT_DUMP=exits says why)"
        elif [ "$mode" != default ] && [ "$(statistic "$stats" entries)" -lt "$least_entries" ]; then
            fault="no compiled code ran"
        elif [ "$mode" = stress ] && [ "$(statistic "$stats" exits)" -lt "$least_exits" ]; then
            fault="no exit was taken"
        else
            pass "[$mode] $*"
            continue
        fi
        fail "[$mode] $fault: $*"
        diff -a -u "$expected" "$work/stdout" | head -n 20 || true
        head -n 10 "$work/stderr"
    done
}
