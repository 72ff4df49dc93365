#!/usr/bin/env bash
# Only the steps of a memory's growth that are likely to be filled ask for huge pages.

# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

require_huge_pages
assemble grower <<'WAT'
(module
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 128)
  (data (i32.const 0) "\08\00\00\00\06\00\00\00grown\n")
  (func (export "_start")
    (drop (memory.grow (i32.const 16)))
    (drop (memory.grow (i32.const 96)))
    (drop (memory.grow (i32.const 2048)))
    (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 16)))
    (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 16)))))
WAT
coproc guest { exec "$wasm" "$work/grower.wasm"; }
pid=$!
read -r said <&"${guest[0]}"
check "the memory has grown" [ "$said" = grown ]
marked=$(awk '/^Size:/ { size = $2 } /^VmFlags:.* hg/ { print size }' "/proc/$pid/smaps")
check "of 8, 1, 6 and 128 MB, the 6 are marked" [ "$marked" = 6144 ]
echo >&"${guest[1]}"
check "the guest ends" wait "$pid"
finish
