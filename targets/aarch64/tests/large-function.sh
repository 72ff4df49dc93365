#!/usr/bin/env bash
# A function of more than 1 MB, in which branches, literals and the jump table are out of short reach.
# ci/cross: arm64
. "$(dirname "$0")/../../../tests/host-lib.sh"

# The filler is popcounts, which take four instructions each and leave 1 of anything but 0.
fill=66000
{
    cat <<'IR'
function @main(way: i32, x0: i64) -> i64, f64 native {
    low = and x0, 4
    is_clear = eq low, 0
    guard is_clear, [1: x0]
    guard way, [2]
    is_small = slt way, 9
    guard is_small, [3: way]
    mixed = xor x0, 0x123456789abcdef
    number = sint_to_float.f64 way
    tenth = fmul number, 0.1
    switch way, [long, near, long], far
near:
    return mixed, tenth
long:
IR
    awk -v fill=$fill 'BEGIN { for (i = 1; i <= fill; i++) print "x" i " = popcount x" i - 1 }'
    printf '%s\n' "total = add x$fill, mixed" 'return total, tenth' 'far:' 'return 5, 0.5' '}'
} >"$work/large.gir"

if ! emulated && [ "$(uname -m)" != aarch64 ]; then
    "$build/graft-ir" --target aarch64 --emit asm "$work/large.gir" >"$work/listing" || fail "compiling"
    # A short branch has become its opposite, and the far references share one way to make an address.
    for form in 'tbz w1, #2' 'cbnz w0' 'b.lt' 'add x16, x16, w17, sxtw' 'ldr d[0-9]*, \[x16\]' 'ldr x[0-9]*, \[x16\]'; do
        if grep -q "$form" "$work/listing"; then pass "$form"; else fail "no $form"; fi
    done
    finish
fi

cat - "$work/large.gir" >"$work/runs.gir" <<'IR'
; opt: -fold,-cse
; run: 1, 4 -> exit 1: 4
; run: 0, 0 -> exit 2
; run: 9, 0 -> exit 3: 9
; run: 1, 0 -> 0x123456789abcdef, 0.1
; run: 2, 3 -> 0x123456789abcded, 0.2
; run: 3, 0 -> 5, 0.5
IR
if run_target "$build/graft-ir" --target aarch64 --test "$work/runs.gir"; then pass "runs"; else fail "runs"; fi
finish
