#!/usr/bin/env bash
# The command line of graft-ir, files as people save them, and that its test runner can fail.
. "$(dirname "$0")/ir-lib.sh"
cd "$work" || exit

# says STATUS TEXT ARGUMENT...: graft-ir ends with that status, and its output has the text.
says() {
    local output status=0
    output=$("$build/graft-ir" "${@:3}" 2>&1) || status=$?
    if [ "$status" -eq "$1" ] && [[ $output == *"$2"* ]]; then
        pass "${*:3}"
    else
        fail "${*:3}: status $status, not $1, or no '$2' in: $output"
    fi
}

body='function @main(x: i32, y: i32) -> i32 {
    guard y, [7: x]
    eight = mul x, 8
    quotient = udiv eight, y
    return quotient
}'
echo "$body" >plain.gir

says 0 12 --run '3, 2' plain.gir
says 0 12 --eval '3 2' - <plain.gir
says 0 "exit 7: -3" --run -3,0 plain.gir
says 0 "version 1" plain.gir
says 0 "shl v1, 3" --emit opt plain.gir
GRAFT_OPT=' -Fold' says 0 "mul v1, 8" --emit opt plain.gir
GRAFT_OPT=-nothing says 0 "GRAFT_OPT" --run 3,2 plain.gir
GRAFT_CPU=-nothing says 0 "GRAFT_CPU" --run 3,2 plain.gir
says 0 "div " --target x86_64 --emit asm plain.gir
says 0 "udiv w" --target aarch64 --emit asm plain.gir
says 0 "udiv r" --target arm --emit asm plain.gir
says 0 usage: --help
says 0 "graft-ir 1." --version

says 2 "no file"
says 2 "--frob" --frob plain.gir
says 2 "takes ir, opt, lower or asm" --emit all plain.gir
says 2 "--target" --target vax plain.gir
says 1 "missing.gir: No such file" missing.gir
says 1 "Is a directory" .
says 1 "expected a function" /dev/null
says 1 "1:1: unexpected byte 0x7f" "$build/graft-ir"
says 1 "needs an i32 as argument 2" --run 3 plain.gir
says 1 "takes only 2 arguments" --eval 1,2,3 plain.gir
says 1 "'1.5' is not a whole number" --run 1.5,2 plain.gir
sed /guard/d plain.gir >unguarded.gir
says 1 "undefined for its operands (udiv in @main)" --eval 3,0 unguarded.gir

mkdir "a földer"
printf '; run: 3, 2 -> 12\n; check opt: shl v1, 3\n%s\n' "$body" >tested.gir
sed 's/$/\r/' tested.gir >crlf.gir
tr '\n' '\r' <tested.gir >cr.gir
printf '\xef\xbb\xbf%s\n' "$(<tested.gir)" >mark.gir
sed 's/ \+/\t/g; s/shl\tv1,\t3/shl v1, 3/' tested.gir >tabs.gir
printf %s "$(<tested.gir)" >unended.gir
cp tested.gir "a földer/é t.gir"
for file in crlf.gir cr.gir mark.gir tabs.gir unended.gir "a földer/é t.gir"; do
    says 0 "$("$build/graft-ir" plain.gir)" "$file"
    says 0 "1 passed" --test "$file"
    sed 's/eight,/nine,/' "$file" >broken.gir
    says 1 "broken.gir:6:$([ "$file" = tabs.gir ] && echo 18 || echo 21): 'nine' is not defined" broken.gir
done

while IFS='|' read -r complaint lines; do
    printf '%b\n%s\n' "$lines" "$body" >wrong.gir
    says 1 "$complaint" --test wrong.gir
done <<'CASES'
got: 12|; run: 3, 2 -> 13
got: 12|; run: 3, 2 -> exit 7: 3
got: 12|; run: 3, 2 -> undefined
got: exit 7: 3|; run: 3, 0 -> exit 7: 4
got: exit 7: 3|; run: 3, 0 -> exit 8: 3
got: exit 7: 3|; run: 3, 0 -> exit 7
is not there|; check opt: mul
after the check before|; check opt: udiv\n; check opt: shl
is there|; check-not x86_64: div
names a stage|; check vax: div
names no feature|; cpu: -nothing\n; run: 3, 2
there is no error|; error: anything
no run, check or error line|; runs: 3, 2
CASES
finish
