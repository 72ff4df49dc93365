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
    check_modes "$work/expected" "$wasm" --max-memory "$1" --invoke "$2" "$work/objects.wasm" "$3"
}

levels_off 16M trees 160 1441611
levels_off 1M queue 1000000 1783792163
levels_off 1M shapes 500000 9712120
expect 134 "*trap: out of memory*#0 grow *" --max-memory 1M --invoke trees "$work/objects.wasm" 1
finish
