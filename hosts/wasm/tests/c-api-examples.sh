#!/bin/bash
# Usage: c-api-examples.sh FOLDER
# Builds the C examples of a checkout of WebAssembly/wasm-c-api against the library that pkg-config finds, and runs them.
# Its hostref.wasm is in a draft encoding: give hostref.wat's ref.null the type extern, and convert that first.
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

[ $# -eq 1 ] || die "usage: c-api-examples.sh FOLDER"
read -ra flags < <(pkg-config --cflags --libs graft-wasm) || die "pkg-config finds no graft-wasm"
cd "$1/example" || exit
for source in *.c; do
    if cc -pthread "$source" "${flags[@]}" -o "$work/example" && "$work/example" >"$work/log" 2>&1; then
        pass "$source"
    else
        fail "$source: $(tail -n 3 "$work/log")"
    fi
done
finish
