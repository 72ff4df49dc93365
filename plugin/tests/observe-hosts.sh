#!/usr/bin/env bash
# Each host's code is named for the report, perf and gdb, whatever its file and its functions are called.
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../../tests/host-lib.sh"
require_command gdb python3

# Not a pattern for GRAFT_STATS, although it looks like one.
mkdir "$work/a földer %p" && cd "$work/a földer %p" || exit
odd=$'"é\\\n'
export GRAFT_HOT=1

# observe HOST NAME FUNCTION PROGRAM ARGUMENT...: the program's hot code, which has a name that matches NAME, calls
# that function of the C library a few times.
observe() {
    local host=$1 name="$1:$2" function=$3 process
    shift 3
    GRAFT_PERF=map GRAFT_REPORT=1 GRAFT_STATS='the "stäts".json' "$@" >/dev/null 2>report &
    process=$!
    wait $process || fail "$host ends with status $?"
    mv "/tmp/perf-$process.map" map
    expect_match "$host: the perf map names code" map "^[0-9a-f]+ [0-9a-f]+ $name\$"
    if grep -avqE "^[0-9a-f]+ [0-9a-f]+ $host" map; then fail "$host: a name broke a line of the perf map"; fi
    if grep -avqE '^($|  |Graft report|Of [0-9]|Time by line|Hottest exits|Given up)' report; then
        fail "$host: a name broke a line of the report: $(<report)"
    fi
    check "$host: the map and the report are UTF-8" iconv -f UTF-8 -t UTF-8 -o /dev/null map report
    check "$host: the statistics are JSON, with a version" python3 -c \
        'import json, sys; counts = json.load(sys.stdin); sys.exit(counts["version"] != 1 or not counts["entries"])' \
        <'the "stäts".json'
    rm 'the "stäts".json'

    GRAFT_GDB=1 gdb -q -batch -nx -iex "set debug-file-directory" -ex 'set breakpoint pending on' -ex "break $function" -ex 'ignore 1 40' \
        -ex run -ex backtrace --args env "$@" >trace 2>&1
    if grep -q ptrace trace; then skip "gdb may not trace processes here"; fi
    expect_match "$host: gdb names compiled code" trace "^#[0-9]+ .* in $name \("
    expect_match "$host: the backtrace passes through it" trace '^#([4-9]|[0-9]{2,}) .*(main|libc)'
}

if [ -f "$build/hosts/lua/5.4/.libs/graft.so" ]; then
    # Long names are cut at the front: with one of these two lengths, inside a character.
    for tail in '' x; do
        file=$(printf 'é%.0s' {1..60})$tail$odd.lua
        echo 'local t, x = {}, 1 for i = 1, 99 do x = i == 90 and 0.5 or x t[1] = os.remove("none") or x + 1 end' >"$file"
        LUA_CPATH_5_4="$build/hosts/lua/5.4/.libs/?.so" observe lua "(é)+$tail"'"é\\\?\.lua:1' remove lua5.4 -l graft "$file"
    done
fi
if [ -f "$build/hosts/php/.libs/graft.so" ]; then
    # shellcheck disable=SC2016 # PHP's variables
    echo '<?php function f() { for ($i = 0; $i < 99; $i++) usleep(1); } f();' >"$odd.php"
    observe php '.*/"é\\\?\.php:1' usleep php -n -d "extension=\"$build/hosts/php/.libs/graft.so\"" "$odd.php"
fi
if [ -f "$build/graft-wasm" ]; then
    require_command wat2wasm
    wat2wasm -o "$odd.wasm" - <<'WAT'
(module (import "wasi_snapshot_preview1" "sched_yield" (func (result i32))) (memory (export "memory") 1)
  (func (export "\"é\n") (local i32)
    (loop (drop (call 0)) (br_if 0 (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 1))) (i32.const 99))))))
WAT
    observe wasm '"é[^ ]+' sched_yield "$build/graft-wasm" --invoke $'"é\n' "$odd.wasm"
fi
[ "$checks_passed" -gt 0 ] || skip "no host is built"
finish
