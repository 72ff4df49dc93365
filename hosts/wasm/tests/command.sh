#!/bin/bash
# The command line: options, values, exit statuses, and the reports of traps in each tier.
# ci/cross: arm64 armhf armel
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

assemble calls <<'END'
(module
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory 1)
  (table 3 funcref)
  (elem (i32.const 0) $peek $exit)
  (func (export "exit") (param i32) (call $exit (local.get 0)))
  (func (export "echo") (param i32 i64 f32 f64 v128 externref) (result i32 i64 f32 f64 v128 externref)
    (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get 4) (local.get 5))
  (func $peek (param i32) (result i32) (i32.load (local.get 0)))
  (func $divide (param i32) (result i32) (i32.div_u (i32.const 1) (local.get 0)))
  (func $middle (param i32 i32 i32 i32) (result i32)
    (memory.fill (i32.const 0) (i32.const 0) (local.get 3))
    (i32.add (call $divide (local.get 0))
             (call_indirect (param i32) (result i32) (local.get 1) (local.get 2))))
  (func $outer (export "late") (param i32 i32 i32 i32) (local $i i32)
    (loop $again
      (drop (if (result i32) (i32.lt_u (local.get $i) (i32.const 5000))
        (then (call $middle (i32.const 1) (i32.const 0) (i32.const 0) (i32.const 0)))
        (else (call $middle (local.get 0) (local.get 1) (local.get 2) (local.get 3)))))
      (br_if $again (i32.le_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 5000)))))
  (func $deep (export "deep") (param i32) (result i32)
    (if (result i32) (local.get 0)
      (then (i32.add (i32.const 1) (call $deep (i32.sub (local.get 0) (i32.const 1)))))
      (else (i32.const 0)))))
END
module=$work/calls.wasm

expect 0 "Usage: graft-wasm*--invoke*" --help
expect 0 "graft-wasm [0-9]*.*" --version
expect 2 "*no module was given*"
expect 2 "*unknown option '--fast'*" --fast "$module"
expect 2 "*--dir needs a value*" --dir
expect 1 "*cannot open the folder*nowhere*" --dir "$work/nowhere" "$module"
expect 1 "*nothing.wasm: cannot read it: No such file*" "$work/nothing.wasm"
expect 1 "*no function named '_start'*--invoke*" "$module"
expect 2 "*takes 1 argument, not 0*" --invoke exit "$module"
expect 2 "*must be of type i32, not '4294967296'*" --invoke exit "$module" 4294967296
expect 7 "" --invoke exit "$module" 7
expect 1 "" --invoke exit "$module" 256
expect 0 $'-1\n-9223372036854775808\n0.1\n1500\n0x000000000000000100000000000000ff\nnull' \
    --invoke echo "$module" 0xffffffff -9223372036854775808 0.1 1.5e3 0x100000000000000ff null
expect 0 3 --invoke deep /dev/stdin 3 < <(cat "$module")
GRAFT_PLUGIN=$work/none.so expect 0 $'graft: *running interpreted\n3' --invoke deep "$module" 3

# check_trap PATTERN ARGUMENT...: every tier prints the interpreter's report, to the letter.
check_trap() {
    local report mode
    GRAFT=off expect 134 "graft-wasm: trap: $1" --invoke late "$module" "${@:2}"
    report=$(GRAFT=off run_target "$wasm" --invoke late "$module" "${@:2}" 2>&1)
    for mode in default hot stress; do
        GRAFT_STATS=$work/stats.json in_mode "$mode" expect 134 "$report" --invoke late "$module" "${@:2}"
        [ "$(statistic "$work/stats.json" entries)" -gt 0 ] || fail "[$mode] no compiled code ran"
    done
}
check_trap "integer divide by zero*#0 divide (function 4, offset 0x*#1 middle *#2 outer *" 0 0 0 0
check_trap "out of bounds memory access*#0 peek *#1 middle *#2 outer *" 1 65533 0 0
check_trap "out of bounds memory access*#0 middle *#1 outer *" 1 0 0 65537
check_trap "indirect call type mismatch*#0 middle *" 1 0 1 0
check_trap "uninitialized element*#0 middle *" 1 0 2 0
check_trap "undefined element*#0 middle *" 1 0 3 0
for mode in off default hot stress; do
    in_mode "$mode" expect 0 200000 --invoke deep "$module" 200000
    in_mode "$mode" expect 134 "*call stack exhausted*#31 deep *and * more" --invoke deep "$module" -1
done
if ! emulated; then
    ulimit -s 64
    for mode in default hot; do
        GRAFT_STATS=$work/stats.json in_mode "$mode" expect 0 200000 --invoke deep "$module" 200000
        [ "$(statistic "$work/stats.json" entries)" -gt 0 ] || fail "[$mode] no compiled code ran on a small stack"
    done
fi

# The file's copy of active data is given up after instantiation; passive data beside it stays.
# pages LETTER
pages() {
    head -c 200000 /dev/zero | tr '\0' "$1"
}
assemble segments <<END
(module (memory 9) (data (i32.const 0) "$(pages A)") (data "$(pages B)") (data (i32.const 200000) "$(pages C)")
  (func (export "sum") (result i32)
    (memory.init 1 (i32.const 0) (i32.const 100000) (i32.const 1))
    (i32.add (i32.load8_u (i32.const 0)) (i32.add (i32.load8_u (i32.const 100000)) (i32.load8_u (i32.const 300000))))))
END
expect 0 198 --invoke sum "$work/segments.wasm"
finish
