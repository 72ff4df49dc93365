# shellcheck shell=bash
# Sourced by the tests of graft-ir and random-ir: host-lib.sh, and the processors to try under ci/cross.

# shellcheck source=tests/host-lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/host-lib.sh"
# shellcheck source=tests/ir-targets.sh
. "$root/tests/ir-targets.sh"

# on_model MODEL TOOL ARGUMENT...: runs graft-ir or random-ir for the emulated processor's own target.
on_model() {
    local target=arm
    if [ "$GRAFT_TEST_ARCHITECTURE" = arm64 ]; then target=aarch64; fi
    run_target -cpu "$1" "$build/$2" --target "$target" "${@:3}"
}
