# shellcheck shell=bash
# Sourced by the tests of graft-ir and random-ir: host-lib.sh, and the processors to try under ci/cross.

# shellcheck source=tests/host-lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/host-lib.sh"

# check NAME COMMAND...
check() {
    if "${@:2}"; then pass "$1"; else fail "$1"; fi
}

processor_models() {
    case $GRAFT_TEST_ARCHITECTURE in
    arm64) echo cortex-a72 ;;
    armhf) echo cortex-a15 cortex-a9,neon=off cortex-r5f ;;
    armel) echo arm946 cortex-a9,vfp=off,neon=off cortex-a15 ;;
    esac
}

# on_model MODEL TOOL ARGUMENT...: runs graft-ir or random-ir for the emulated processor's own target.
on_model() {
    local target=arm
    if [ "$GRAFT_TEST_ARCHITECTURE" = arm64 ]; then target=aarch64; fi
    run_target -cpu "$1" "$build/$2" --target "$target" "${@:3}"
}

# A line for each target and set of hidden features that gives other code.
feature_levels() {
    cat <<'LEVELS'
x86_64 -avx2,-bmi2
x86_64 -avx,-avx2,-bmi1,-bmi2,-lzcnt
aarch64
aarch64 -neon
arm
arm -neon,-d32,-divide
arm -hardfloat
arm -v6,-movw,-divide,-vfp,-vfp3,-d32,-neon,-hardfloat
LEVELS
}
