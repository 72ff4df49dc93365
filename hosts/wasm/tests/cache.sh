#!/bin/bash
# A second run takes its code from the cache; and whatever happens to the cache, results stay the same.
# ci/cross: arm64 armhf armel
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

require_assembler
unset GRAFT_CACHE
export HOME=$work/home XDG_CACHE_HOME=$work/xdg
folder=$work/xdg/graft
stats=$work/stats.json

# module NAME FACTOR: sums an array through a table, and traps at a far index.
module() {
    assemble "$1" <<END
(module
  (memory 1) (table funcref (elem \$scale))
  (func \$scale (param i32) (result i32) (i32.mul (local.get 0) (i32.const $2)))
  (func \$sum (param \$end i32) (result i32) (local \$i i32) (local \$sum i32)
    (loop \$again
      (local.set \$sum (i32.add (local.get \$sum) (i32.load8_u (local.get \$i))))
      (br_if \$again (i32.lt_u (local.tee \$i (i32.add (local.get \$i) (i32.const 1))) (local.get \$end))))
    (call_indirect (param i32) (result i32) (local.get \$sum) (i32.const 0)))
  (func \$run (export "run") (param \$end i32) (result i32) (local \$left i32) (local \$total i32)
    (memory.fill (i32.const 0) (i32.const 1) (i32.const 1000))
    (local.set \$left (i32.const 20000))
    (loop \$again
      (local.set \$total (i32.add (local.get \$total) (call \$sum (local.get \$end))))
      (br_if \$again (local.tee \$left (i32.sub (local.get \$left) (i32.const 1)))))
    (local.get \$total)))
END
}
module three 3
module five 5

# runs warm|cold WHEN [MODULE RESULT [OPTION...]]
runs() {
    local output cached regions
    output=$(GRAFT_STATS=$stats run_target "$wasm" "${@:5}" --invoke run "$work/${3:-three}.wasm" 100 2>"$work/stderr")
    cached=$(statistic "$stats" cached) regions=$(($(statistic "$stats" regions) - $(statistic "$stats" stitched)))
    if [ "$output" != "${4:-6000000}" ] || [ "$(statistic "$stats" entries)" -eq 0 ]; then
        fail "$2: gave '$output', or ran no compiled code: $(<"$work/stderr")"
    elif [[ $1:$cached:$regions == warm:[1-9]*:0 || $1:$cached:$regions == cold:0:[1-9]* ]]; then
        pass "$1 $2"
    else
        fail "not $1 $2: $cached functions were taken, and $regions optimised"
    fi
}

# Leaves one good file, as $file.
refill() {
    rm -rf "$folder"
    runs cold "in an empty folder"
    file=$(echo "$folder"/*)
}

refill
runs warm "the second time"
check "the folder is private" [ "$(stat -c %a "$folder")" = 700 ]
trap_report=$(GRAFT=off run_target "$wasm" --invoke run "$work/three.wasm" 70000 2>&1)
GRAFT_STATS=$stats expect 134 "$trap_report" --invoke run "$work/three.wasm" 70000
check "the trap came from cached code" [ "$(statistic "$stats" cached)" -gt 0 ]

runs cold "for other contents" five 10000000
runs cold "under a timeout" three 6000000 --timeout 1h
runs warm "under a timeout again" three 6000000 --timeout 1h
GRAFT_OPT=-cse runs cold "under other settings"
GRAFT_CODE_LIMIT=4K runs warm "under a small limit"
GRAFT_CACHE=" Off " runs cold "when switched off"
GRAFT_CACHE=$'~/Own folder\r' runs cold "in a named folder"
GRAFT_CACHE="$HOME/Own folder/" runs warm "in that folder again"
XDG_CACHE_HOME=relative runs cold "in the home folder"
check "that is ~/.cache/graft" [ -d "$HOME/.cache/graft" ]

# rewrite COMMAND...: changes the contents of $file, and not its mode.
rewrite() {
    chmod u+w "$file" && "$@" && chmod u-w "$file"
}
refill
rewrite truncate -s -8 "$file"
runs cold "after a cut"
rewrite dd if=/dev/zero of="$file" bs=1 seek=300 count=200 conv=notrunc status=none
runs cold "after damage"
runs warm "once that is replaced"
runs cold "for another module" five 10000000
for other in "$folder"/*; do [ "$other" = "$file" ] || mv -f "$other" "$file"; done
runs cold "with the file of another module"
chmod g+w "$file"
runs cold "when others may write the file"
chmod o+w "$folder"
runs cold "when others may write in the folder"
check "nothing is said of the usual folder" [ ! -s "$work/stderr" ]
GRAFT_CACHE=$folder runs cold "when that folder is named"
expect_match "a named folder's fault is told" "$work/stderr" "^graft: ignoring GRAFT_CACHE=.*may write in it$"
GRAFT_CACHE=$work/three.wasm/cache runs cold "when the folder cannot be made"
expect_match "and so is that" "$work/stderr" "^graft: ignoring GRAFT_CACHE=.*Not a directory$"
if [ "$(id -u)" -eq 0 ]; then
    refill
    chown 65534 "$file"
    runs cold "when another user owns the file"
fi

rm -rf "$folder"
emulator=(prlimit --fsize=1000 "${emulator[@]}")
runs cold "with no room to write"
emulator=("${emulator[@]:2}")
check "nothing was left" [ -z "$(ls -A "$folder" 2>/dev/null)" ]
for i in 1 2 3 4; do run_target "$wasm" --invoke run "$work/three.wasm" 100 >"$work/output$i" & done
wait
check "runs at once agree" [ "$(sort -u "$work"/output?)" = 6000000 ]
runs warm "after runs at once"

# Files that were used longer ago, one that a killed run left, and one of the user's.
for ((i = 0; i < 1100; i++)); do printf '%s/%064d\0' "$folder" "$i"; done >"$work/names"
printf '%s/%064d.77\0' "$folder" 0 >>"$work/names"
xargs -0 touch -d yesterday "$folder/notes" <"$work/names" && xargs -0 chmod 1400 <"$work/names"
runs cold "in a full folder" five 10000000
check "the oldest went, and only ours" [ "$(find "$folder" -type f ! -name '*.77' | wc -l)" -eq 1001 ]
check "the abandoned one went" [ -z "$(find "$folder" -name '*.77')" ]
runs warm "after eviction"
truncate -s 600M "$work/large" && chmod 1400 "$work/large" && mv "$work/large" "$folder/$(printf '%064d' 5000)"
GRAFT_OPT=-fold runs cold "in a folder over its size"
check "the size is bounded" [ ! -e "$folder/$(printf '%064d' 5000)" ]

# A module that may write in the folder can neither read nor change a file there, nor make one that counts.
refill
cp "$file" "$work/good"
assemble writer <<END
(module
  (import "wasi_snapshot_preview1" "path_open"
    (func \$open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (memory (export "memory") 1) (data (i32.const 0) "${file##*/}")
  (func (export "open") (param \$rights i64) (result i32)
    (call \$open (i32.const 3) (i32.const 0) (i32.const 0) (i32.const 64) (i32.const 1)
      (local.get \$rights) (i64.const 0) (i32.const 0) (i32.const 100))))
END
for rights in 2 64; do expect 0 2 --dir "$folder" --invoke open "$work/writer.wasm" $rights; done # EACCES
rm -f "$file"
expect 0 0 --dir "$folder" --invoke open "$work/writer.wasm" 64
cat "$work/good" >"$file"
runs cold "with a file that a module made"

# From a megabyte on, a module's name depends on a secret in the folder.
for name in three five; do
    { cat "$work/$name.wasm" && printf '\0\200\200\100' && head -c 1M /dev/zero; } >"$work/padded-$name.wasm"
done
runs cold "for a large module" padded-three
runs warm "for it again" padded-three
runs cold "for another of that size" padded-five 10000000
file=$folder/$(printf '%064d' 0)
rewrite truncate -s -1 "$file"
runs cold "when the secret is damaged" padded-three
runs warm "once that is replaced" padded-three

# A large module is validated once, and no change to it escapes that.
python3 "$here/shapes.py" wide_switch 20000 "$work/large.wasm"
result=$(GRAFT=off run_target "$wasm" --invoke run "$work/large.wasm" 1)
for _ in 1 2; do expect 0 "$result" --invoke run "$work/large.wasm" 1; done
printf '\377' | dd of="$work/large.wasm" bs=1 seek=$(($(stat -c %s "$work/large.wasm") - 1)) conv=notrunc status=none
expect 1 "*offset*" --invoke run "$work/large.wasm" 1

# A loop that is too large for code of its own, whose function is compiled again when other input reaches more of it.
# half FACTOR
half() {
    for ((i = 0; i < 1000; i++)); do
        echo "(local.set \$sum (i32.add (i32.mul (local.get \$sum) (i32.const $1)) (local.get \$left)))"
    done
}
assemble halves <<END
(module
  (func \$loop (param \$which i32) (param \$left i32) (result i32) (local \$sum i32)
    (loop \$again
      (if (local.get \$which) (then $(half 3)) (else $(half 5)))
      (br_if \$again (local.tee \$left (i32.sub (local.get \$left) (i32.const 1)))))
    (local.get \$sum))
  (func (export "run") (param \$which i32) (param \$trips i32) (result i32) (local \$calls i32) (local \$sum i32)
    (loop \$again
      (local.set \$sum (i32.add (local.get \$sum) (call \$loop (local.get \$which) (local.get \$trips))))
      (br_if \$again (i32.ne (local.tee \$calls (i32.add (local.get \$calls) (i32.const 1))) (i32.const 3000))))
    (local.get \$sum)))
END
for arguments in "0 2" "1 1" "1 3"; do
    read -r which trips <<<"$arguments"
    result=$(GRAFT=off run_target "$wasm" --invoke run "$work/halves.wasm" "$which" "$trips")
    GRAFT_TIERS=optimising GRAFT_STATS=$stats expect 0 "$result" --invoke run "$work/halves.wasm" "$which" "$trips"
done
check "the last run was warm" [ "$(statistic "$stats" cached)" -gt 0 ]
check "and its code had both halves" [ "$(statistic "$stats" exits)" -eq 0 ]

# Code that one run only stitched is taken by the next, and optimised by one that finds it hot.
assemble warm <<END
(module
  (memory 1)
  (func \$step (param \$left i32) (result i32) (local \$sum i32) $(half 3)
    (i32.add (i32.load (i32.mul (memory.size) (i32.shr_u (local.get \$left) (i32.const 3)))) (local.get \$sum)))
  (func (export "run") (param \$left i32) (result i32) (local \$sum i32)
    (loop \$again
      (local.set \$sum (i32.add (local.get \$sum) (call \$step (local.get \$left))))
      (br_if \$again (local.tee \$left (i32.sub (local.get \$left) (i32.const 1)))))
    (local.get \$sum)))
END
# warm_run STATUS TRIPS CONDITION: the condition is on the statistics.
warm_run() {
    local name
    GRAFT_STATS=$stats expect "$1" "$(GRAFT=off run_target "$wasm" --invoke run "$work/warm.wasm" "$2" 2>&1)" --invoke run "$work/warm.wasm" "$2"
    for name in stitched cached ir_instructions; do local "$name=$(statistic "$stats" $name)"; done
    check "after $2 trips, $3" [ $(($3)) -eq 1 ]
}
warm_run 0 200 "stitched > 0 && ir_instructions < 1000"
warm_run 0 200 "stitched == 0 && cached > 0 && ir_instructions == 0"
warm_run 134 600000 "stitched == 0 && cached > 0"
warm_run 0 20000 "stitched == 0 && ir_instructions > 1000"
warm_run 0 20000 "stitched == 0 && ir_instructions == 0"

# Imports, tables, exceptions, objects and tail calls, in code that another process compiled.
export GRAFT_CACHE=on
for _ in cold warm; do check_scripts hot 0 "$here/cases"; done
check "the cases came from the cache" [ "$(statistic "$work/scripts.json" cached)" -gt "$(statistic "$work/scripts.json" regions)" ]
for _ in cold warm; do
    GRAFT_TEST_BUILD=$build GRAFT_STATS=$stats in_mode baseline "$root/ci/wasm-spec" "$here/cases" >"$work/log"
    expect_match "the cases pass when only stitched" "$work/log" "^[1-9][0-9]* passed, 0 failed"
done
check "and that code came from the cache" [ "$(statistic "$stats" cached)" -gt $((10 * $(statistic "$stats" stitched))) ]
count=150
if emulated; then count=10; fi
summary=$(cd "$work" && GRAFT_HOT=3 run_target "$build/hosts/wasm/tests/random-modules" 7000 "$count")
check "$summary" [ "${summary%%,*}" = "$count modules agreed" ]
finish
