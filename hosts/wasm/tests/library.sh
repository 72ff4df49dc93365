#!/bin/bash
# The C API: threads, callbacks, traps, interrupts and references; and the manual's example, once installed.
# ci/cross: arm64 armhf armel
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

require_assembler
cat >"$work/guest.wat" <<'END'
(module
  (import "embedder" "back" (func $back (param i32) (result i32)))
  (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (type $box (struct (field i32)))
  (type $bytes (array i8))
  (memory 1)
  (data (i32.const 0) "\07\00\00\00\01")
  (global $kept (mut externref) (ref.null extern))
  (func (export "peek") (param i32) (result i32) (i32.load (local.get 0)))
  (func (export "host") (param i32) (result i32) (call $back (local.get 0)))
  (func (export "down") (param i32) (result i32)
    (if (result i32) (local.get 0)
      (then (i32.add (i32.const 1) (call $back (i32.sub (local.get 0) (i32.const 1)))))
      (else (i32.const 0))))
  (func (export "spin") (param i32) (result i32) (loop $again (br $again)) (unreachable))
  (func (export "sleep") (param i32) (result i32)
    (i64.store (i32.const 88) (i64.const 1000000000000))
    (call $poll (i32.const 64) (i32.const 128) (i32.const 1) (i32.const 8)))
  (func (export "write") (param i32) (result i32) (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))
  (func (export "keep") (param externref) (result externref) (global.get $kept) (global.set $kept (local.get 0)))
  (func (export "box") (param i32) (result (ref $box)) (struct.new $box (local.get 0)))
  (func (export "unbox") (param (ref $box)) (result i32) (struct.get $box 0 (local.get 0)))
  (func (export "churn") (param i32) (result i32)
    (loop $again
      (drop (struct.new $box (i32.const -1)))
      (drop (array.new_default $bytes (i32.const 1000)))
      (br_if $again (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))
    (i32.const 0)))
END
"$here/assemble.sh" "$work/guest.wat" "$work/guest.wasm"
echo "done" >"$work/expected"
check_modes --modes "default baseline hot stress" "$work/expected" "$build/hosts/wasm/tests/embedder" "$work/guest.wasm"
if emulated || sanitized; then finish; fi

require_command pkg-config
make -s -C "$build" install DESTDIR="$work/stage" >"$work/log" 2>&1 || fail "make install: $(tail -n 5 "$work/log")"
prefix=$work/prefix # The configured one may have spaces.
mv "$work/stage$(sed -n 's/^prefix=//p' "$build/hosts/wasm/graft-wasm.pc")" "$prefix"
read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --define-variable=prefix="$prefix" --cflags --libs graft-wasm)
# shellcheck disable=SC2016 # the fences of Markdown
sed -n '/^```c$/,/^```$/{/^```/!p}' "$root/docs/wasm.md" >"$work/example.c"
cc -Wall -Wextra -Werror "$work/example.c" "${flags[@]}" -o "$work/example" || fail "the example does not build"
assemble square <<<'(module (func (export "square") (param i32) (result i32) (i32.mul (local.get 0) (local.get 0))))'
echo 144 >"$work/expected"
unset GRAFT_PLUGIN
check_modes --modes hot "$work/expected" "$work/example" "$work/square.wasm"
finish
