#!/bin/bash
# WASI from the inside, and that a module reaches nothing beside its folder.
# ci/cross: arm64 armhf armel
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

build_c "$here/guest/files.c"
mkdir -p "$work/outer/box"
echo private >"$work/outer/secret"
touch -d @1000000 "$work/outer/secret"
ln -s .. "$work/outer/box/up"
ln -s ../secret "$work/outer/box/relative"
ln -s ../created "$work/outer/box/dangling"
ln -s "$work/outer/secret" "$work/outer/box/absolute"
HIDDEN=1 PASSED=1 expect 42 "0 failures" --dir "$work/outer/box::/box" --env GIVEN=old --env "GIVEN=a=b c" \
    --env PASSED "$work/files.wasm" "$work/outer/secret" <<<input

after="$(cd "$work/outer" && echo *) $(stat -c '%Y %h' "$work/outer/secret") $(<"$work/outer/secret")"
if [ "$after" = "box secret 1000000 1 private" ]; then pass "nothing outside changed"; else fail "outside: $after"; fi

# The C library never passes an absolute path on, so this module does.
assemble absolute <<END
(module
  (import "wasi_snapshot_preview1" "path_filestat_get" (func \$stat (param i32 i32 i32 i32 i32) (result i32)))
  (memory 1)
  (data (i32.const 100) "$work/outer/secret")
  (func (export "stat") (param i32 i32 i32) (result i32)
    (call \$stat (local.get 0) (i32.const 1) (local.get 1) (local.get 2) (i32.const 0))))
END
expect 0 76 --dir "$work/outer/box" --invoke stat "$work/absolute.wasm" 3 100 $((${#work} + 13))
# A folder on a standard stream is no grant.
expect 0 54 --invoke stat "$work/absolute.wasm" 0 $((${#work} + 107)) 6 <"$work/outer"
expect 134 "*out of bounds memory access*" --dir "$work/outer/box" --invoke stat "$work/absolute.wasm" 3 65530 100

build_c "$here/guest/like-native.c"
cc "$here/guest/like-native.c" -o "$work/like-native"
mkdir "$work/empty"
(cd "$work/empty" && ../like-native) >"$work/native.txt"
expect_match "the native build ran to its end" "$work/native.txt" '^openat.folder.*: ok$'
check_modes --modes default "$work/native.txt" "$wasm" --dir "$work/empty::." "$work/like-native.wasm"

assemble write <<'END'
(module
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_fdstat_set_rights" (func $keep (param i32 i64 i64) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory 1)
  (data (i32.const 0) "\00\01\00\00\00\10\00\00")
  (func $until_error (export "_start") (local $error i32)
    (loop $again
      (br_if $again (i32.eqz (local.tee $error (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))))
    (call $exit (local.get $error)))
  (func (export "give_up") (param i64) (result i32 i32 i32)
    (call $keep (i32.const 1) (i64.const 0) (i64.const 0))
    (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))
    (call $keep (i32.const 1) (local.get 0) (i64.const 0))))
END
run_target "$wasm" "$work/write.wasm" | true
check "writing to a closed pipe gives EPIPE" [ "${PIPESTATUS[0]}" -eq 64 ]
(ulimit -f 16 && run_target "$wasm" "$work/write.wasm" >"$work/large")
check "writing past the limit on file size gives EFBIG" [ $? -eq 22 ]
expect 0 $'0\n76\n76' --invoke give_up "$work/write.wasm" 64
finish
