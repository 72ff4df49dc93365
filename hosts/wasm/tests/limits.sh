#!/bin/bash
# Timeouts, the memory limit, read-only folders and unknown imports, in both spellings.
# ci/cross: arm64 armhf armel
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

assemble endless <<'END'
(module
  (import "wasi_snapshot_preview1" "fd_read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
  (memory 1)
  (data (i32.const 0) "\00\01\00\00\01\00\00\00")
  (func $spin (export "spin") (loop $again (br $again)))
  (func $tree (param i32)
    (if (local.get 0) (then (call $tree (i32.sub (local.get 0) (i32.const 1)))
                            (call $tree (i32.sub (local.get 0) (i32.const 1))))))
  (func (export "recurse") (call $tree (i32.const 60)))
  (func $wait (export "read") (drop (call $read (i32.const 0) (i32.const 0) (i32.const 1) (i32.const 8))))
  (func $sleep (export "sleep")
    (i64.store (i32.const 88) (i64.const 1000000000000))
    (drop (call $poll (i32.const 64) (i32.const 128) (i32.const 1) (i32.const 8))))
  (func (export "grow") (result i32)
    (loop $again (br_if $again (i32.ne (memory.grow (i32.const 1)) (i32.const -1))))
    (memory.size)))
END
module=$work/endless.wasm
passed="graft-wasm: trap: interrupt: the timeout of 0.2 s has passed"
if emulated; then timeout=2 passed=${passed/0.2/2}; else timeout=0.2; fi
for mode in off default hot; do
    in_mode "$mode" expect 134 "$passed*#0 spin *" --timeout "$timeout" --invoke spin "$module"
    GRAFT_STATS=$work/stats.json in_mode "$mode" expect 134 "$passed*#0 tree *" \
        run -W "timeout=${timeout}s" --invoke recurse "$module"
    [ "$mode" = off ] || [ "$(statistic "$work/stats.json" entries)" -gt 0 ] || fail "[$mode] no compiled code ran"
    in_mode "$mode" expect 0 16 --timeout 1m --max-memory 1M --invoke grow "$module"
done
mkfifo "$work/silent"
expect 134 "$passed*#0 wait *" --timeout "$timeout" --invoke read "$module" <>"$work/silent"
expect 134 "$passed*#0 sleep *" --timeout "$timeout" --invoke sleep "$module"
expect 0 2 run -W max-memory-size=150000,simd=y --invoke grow "$module"
expect 1 "*linear memory within the memory limit" --max-memory 1000 "$module"
for wrong in 0 -1 soon nan 1x ""; do expect 2 "*timeout must be a time*" --timeout "$wrong" "$module"; done
expect 2 "*must be a size*" --max-memory lots "$module"
expect 2 "*-W fuel=5 is not supported*" -W fuel=5 "$module"
expect 2 "*-W simd=n is not supported*" -W simd=n "$module"

assemble unknown <<'END'
(module (import "env" "absent" (func $absent (param f64) (result v128)))
  (func $use (export "use") (param i32) (if (local.get 0) (then (drop (call $absent (f64.const 1)))))))
END
expect 0 "" --trap-unknown-imports --invoke use "$work/unknown.wasm" 0
for mode in off hot; do
    in_mode "$mode" expect 134 "*trap: unknown import: function env.absent was called*#0 use *" \
        run -Wunknown-imports-trap=y --invoke use "$work/unknown.wasm" 1
done

build_c "$here/guest/read-only.c"
mkdir -p "$work/fixed/inner" "$work/free"
echo text >"$work/fixed/file"
ln -s file "$work/fixed/link"
before=$(ls -lR --full-time "$work/fixed")
SETTING=inherited expect 0 "tool read text with inherited" run --argv0 tool -S inherit-env \
    --dir "$work/fixed::/fixed:ro" --dir "$work/free::/free:rw" "$work/read-only.wasm"
check "the read-only folder is as it was" [ "$before" = "$(ls -lR --full-time "$work/fixed")" ]
expect 2 "*mode must be :ro or :rw" --dir "$work/fixed::/fixed:readonly" "$work/read-only.wasm"
finish
