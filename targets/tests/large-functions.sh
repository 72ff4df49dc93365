#!/usr/bin/env bash
# Functions in which branches, literals, jump tables and stack slots are out of short reach. Each is run where
# it can be; elsewhere its listing must show the long forms.
# ci/cross: arm64 armhf armel
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../../tests/host-lib.sh"

# long_function FILL: the filler is popcounts, which take several instructions each and leave 1 of all but 0.
long_function() {
    cat <<'IR'
; opt: -fold,-cse
; run: 1, 4 -> exit 1: 4
; run: 0, 0 -> exit 2
; run: 9, 0 -> exit 3: 9
; run: 1, 0 -> 0x123456789abcdef, 0.1
; run: 2, 3 -> 0x123456789abcded, 0.2
; run: 3, 0 -> 5, 0.5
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
    awk -v fill="$1" 'BEGIN { for (i = 1; i <= fill; i++) print "x" i " = popcount x" i - 1 }'
    printf '%s\n' "total = add x$1, mixed" 'return total, tenth' 'far:' 'return 5, 0.5' '}'
}

# Integers, floats and vectors, each made with a constant of its own, live together across a call, a guard and
# a loop that permutes them, beside a large stack slot. The jump table is longer than a literal's reach.
wide_function() {
    awk -v count=150 -v cases=1100 '
    function each(format, turn, i, text) {
        for (i = 0; i < count; i++)
            text = text sprintf(format, (i + turn) % count, (i + turn) % count, (i + turn) % count)
        return text
    }
    BEGIN {
        print "; opt: -peel,-sink\n; run: 0, 7\n; run: 3, -1\n; run: 1099, 5\n; run: 1100, 5\n; run: 2, 0"
        print "helper @mix(i64, f64) -> i64\nfunction @main(way: i32, x: i64) -> i64, f64, i32x4 native {"
        print "area = stack_slot 70000\nstore area + 69992, x\ny = sint_to_float.f64 way\nv = splat.i32x4 way"
        for (i = 0; i < count; i++)
            printf "a%d = xor x, 0x1234%04x5678%04x\nb%d = fmul y, %d.1\nc%d = add v, <%d, 77777, 3, %d>\n",
                i, i, i, i, i, i, i, -i
        print "mixed = call @mix(a0, b0)\nis_set = ne x, 0"
        print "guard is_set, [1: mixed" each(", a%d, b%d, c%d", 0) "]"
        print "jump loop(0" each(", a%d, b%d, c%d", 0) ")"
        print "loop(turn: i32" each(", p%d: i64, q%d: f64, r%d: i32x4", 0) "):"
        print "next = add turn, 1\nmore = slt next, 3\nbranch more, again, done\nagain:"
        print "jump loop(next" each(", p%d, q%d, r%d", 1) ")"
        print "done:\nkept = load.i64 area + 69992 volatile\ns0 = add mixed, kept\nt0 = fadd y, 0.3\nu0 = neg v"
        for (i = 0; i < count; i++)
            printf "s%d = sub p%d, s%d\nt%d = fsub q%d, t%d\nu%d = sub r%d, u%d\n", i + 1, i, i, i + 1, i, i, i + 1, i, i
        printf "last = fmul t%d, 0.7\nswitch way, [even", count
        for (i = 1; i < cases; i++) printf i % 2 ? ", odd" : ", even"
        printf "], other\neven:\nreturn s%d, last, u%d\nodd:\nreturn s%d, t1, u1\n", count, count, count
        print "other:\nreturn 1, last, v\n}"
    }'
}

# shows TARGET HIDDEN FILE FORM...
shows() {
    local form
    GRAFT_CPU=$2 "$build/graft-ir" --target "$1" --emit asm "$work/$3" >"$work/listing" || fail "compiling $3 for $1"
    for form in "${@:4}"; do check "$3 on $1 has $form" grep -q "$form" "$work/listing"; done
}

# AArch64's conditional branches reach 1 MB. ARM's reach anywhere, but its literals only 4 KB.
long_function 66000 >"$work/megabyte.gir"
long_function 500 >"$work/long.gir"
wide_function >"$work/wide.gir"

if emulated; then
    target=arm long=long.gir
    [ "$GRAFT_TEST_ARCHITECTURE" != arm64 ] || target=aarch64 long=megabyte.gir
    check "runs" run_target "$build/graft-ir" --target $target --test "$work/$long" "$work/wide.gir"
    finish
fi

check "runs" run_target "$build/graft-ir" --test "$work/long.gir" "$work/wide.gir"
if [ "$(uname -m)" = aarch64 ]; then check "runs" run_target "$build/graft-ir" --target aarch64 --test "$work/megabyte.gir"; fi
# A short branch has become its opposite, and the far references share one way to make an address.
shows aarch64 '' megabyte.gir 'tbz w1, #2' 'cbnz w0' 'b.lt' 'add x16, x16, w17, sxtw' 'ldr d[0-9]*, \[x16\]' \
    'ldr x[0-9]*, \[x16\]'
# A far slot's address is made in ip, or in r0 where ip holds the value; a call's address comes from a pool.
shows arm '' wide.gir 'add ip, sp, #' 'str ip, \[r0' 'vldr d[0-9]*, \[pc' 'ldr ip, \[pc' 'blx ip'
finish
