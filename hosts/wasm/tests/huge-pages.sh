#!/usr/bin/env bash
# Only the parts of a memory that are likely to be filled ask for huge pages.

# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

require_huge_pages
mebibyte=$(printf '%01048576d' 0)
assemble grower <<WAT
(module
  (import "wasi_snapshot_preview1" "fd_write" (func \$write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_read" (func \$read (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 128)
  (data (i32.const 0) "\08\00\00\00\06\00\00\00grown\n")
  (data (i32.const 0x100000) "$mebibyte" "$mebibyte" "$mebibyte")
  (func (export "_start")
    (drop (memory.grow (i32.const 16)))
    (drop (memory.grow (i32.const 96)))
    (drop (memory.grow (i32.const 2048)))
    (drop (call \$write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 16)))
    (drop (call \$read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 16)))))
WAT
coproc guest { exec "$wasm" "$work/grower.wasm"; }
pid=$!
read -r said <&"${guest[0]}"
check "the memory has grown" [ "$said" = grown ]
# marked SIZE: the address of a marked mapping of so many MB.
marked() {
    awk -v wanted="$1" '/^[0-9a-f]+-/ { split($1, range, "-") } /^Size:/ { size = int($2 / 1024) }
        /^VmFlags:.* hg/ && size == wanted { print "0x" range[1] }' "/proc/$pid/smaps"
}
data=$(marked 3)
check "the 3 MB of data are marked, from the start of a huge page" [ $((${data:-1} % (2 << 20))) -eq 0 ]
check "so is the step of 6 MB" [ $(($(marked 6) - data)) -eq $((9 << 20)) ]
check "those of 1 and 128 MB are not" [ -z "$(marked 1)$(marked 128)" ]
echo >&"${guest[1]}"
check "the guest ends" wait "$pid"
finish
