#!/bin/bash
# When code moves up a tier, and when it does not. The policy counts instructions, so no clock is involved.
# ci/cross: arm64 armhf armel
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

body=$(for i in {1..100}; do echo "(local.set 1 (i32.xor (i32.mul (local.get 1) (i32.const 31)) (i32.const $i)))"; done)
assemble tiers <<WAT
(module
  (func \$mix (param i32 i32) (result i32) $body (local.get 1))
  (func (export "calls") (param i32) (result i32) (local i32)
    (loop
      (local.set 1 (call \$mix (local.get 0) (local.get 1)))
      (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))
    (local.get 1))
  (func (export "loop") (param i32) (result i32) (local i32)
    (loop $body (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))
    (local.get 1)))
WAT

# reaches TIERS FUNCTION COUNT: the result is the interpreter's, and code of just those tiers was made and ran.
reaches() {
    local run=(--invoke "$2" "$work/tiers.wasm" "$3") stats=$work/stats.json found=
    GRAFT_STATS=$stats expect 0 "$(GRAFT=off run_target "$wasm" "${run[@]}")" "${run[@]}"
    if [ "$(statistic "$stats" entries)" -gt 0 ]; then
        if [ "$(statistic "$stats" stitched)" -gt 0 ]; then found+=" baseline"; fi
        # Entries and stubs are regions too, but small ones.
        if [ "$(statistic "$stats" ir_instructions)" -gt 300 ]; then found+=" optimising"; fi
    fi
    if [ "${found# }" = "$1" ]; then pass "$2 $3: ${1:-interpreted}"; else fail "$2 $3: '$found', not '$1'"; fi
}

for shape in calls loop; do
    reaches "" $shape 3
    reaches baseline $shape 150
    reaches "baseline optimising" $shape 20000
    GRAFT_TIERS=baseline reaches baseline $shape 20000
    GRAFT_TIERS=optimising reaches "" $shape 150
    GRAFT_TIERS=optimising reaches optimising $shape 20000
done

# More hot code than a small program has.
many=$(for i in {1..150}; do echo "(func \$f$i (param i32 i32) (result i32) $body (i32.add (local.get 1) (i32.const $i)))"; done)
assemble large <<WAT
(module $many
  (func (export "run") (param i32) (result i32) (local i32)
    (loop
      $(for i in {1..150}; do echo "(local.set 1 (call \$f$i (local.get 0) (local.get 1)))"; done)
      (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))
    (local.get 1)))
WAT

# in_background COMPARISON: so much of a large program's code is compiled there.
in_background() {
    local run=(--invoke run "$work/large.wasm" 8000) stats=$work/stats.json
    : "${expected:=$(GRAFT=off run_target "$wasm" "${run[@]}")}"
    GRAFT_STATS=$stats expect 0 "$expected" "${run[@]}"
    check "pieces compiled in the background: $*" test "$(statistic "$stats" background)" "$@"
}

if [ "$(nproc)" -gt 1 ]; then in_background -gt 0; else in_background -eq 0; fi
GRAFT_BACKGROUND=off in_background -eq 0
finish
