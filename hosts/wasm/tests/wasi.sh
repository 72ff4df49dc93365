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
finish
