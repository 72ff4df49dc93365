#!/bin/bash
# Programs that allocate hundreds of megabytes and keep little stay within a small heap, in every tier.
# ci/cross: arm64 armhf armel
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

require_assembler
"$here/assemble.sh" "$root/hosts/wasm/bench/programs/objects.wat" "$work/objects.wasm"

# levels_off LIMIT EXPORT SIZE RESULT
levels_off() {
    echo "$4" >"$work/expected"
    GRAFT=off expect 0 "$4" --max-memory "$1" --invoke "$2" "$work/objects.wasm" "$3"
    check_modes --modes "default baseline hot stress" "$work/expected" "$wasm" --max-memory "$1" --invoke "$2" "$work/objects.wasm" "$3"
}

levels_off 16M trees 160 1441611
levels_off 1M queue 1000000 1783792163
levels_off 1M shapes 500000 9712120
expect 134 "*trap: out of memory*#0 grow *" --max-memory 1M --invoke trees "$work/objects.wasm" 1

# Each function lets go of a large array and then makes another, and the heap has room for only one.
cat >"$work/dead.wat" <<'END'
(module
  (type $bytes (array i8))
  (func $make (result (ref $bytes)) (array.new_default $bytes (i32.const 3000000)))
  (func $length (result i32) (array.len (call $make)))
  (func $dropped_operand (result i32)
    (drop (i32.add (i32.const 0) (array.len (call $make))))
    (i32.add (i32.const 0) (call $length)))
  (func $cleared_local (result i32) (local $held (ref null $bytes))
    (local.set $held (call $make))
    (drop (call $identity (local.get $held)))
    (local.set $held (ref.null $bytes))
    (call $length))
  (func $identity (param (ref null $bytes)) (result (ref null $bytes)) (local.get 0))
  (func $deferred_operand (param i32) (result i32)
    (drop (call $make))
    (i32.add (local.get 0) (call $length)))
  (func (export "run") (result i32) (local $left i32) (local $sum i32)
    (local.set $left (i32.const 20))
    (loop $again
      (local.set $sum (i32.add (local.get $sum) (call $dropped_operand)))
      (local.set $sum (i32.add (local.get $sum) (call $cleared_local)))
      (local.set $sum (call $deferred_operand (local.get $sum)))
      (br_if $again (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
    (local.get $sum)))
END
"$here/assemble.sh" "$work/dead.wat" "$work/dead.wasm"
echo 180000000 >"$work/expected"
GRAFT=off expect 0 180000000 --max-memory 4M --invoke run "$work/dead.wasm"
check_modes --modes "default baseline hot stress" "$work/expected" "$wasm" --max-memory 4M --invoke run "$work/dead.wasm"
finish
