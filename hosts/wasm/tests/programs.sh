#!/bin/bash
# esbuild, Yosys and stb_image give the same output as under node.
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

require_command node
jquery=/usr/share/javascript/jquery/jquery.js
require_file "$jquery" /usr/include/stb/stb_image.h
esbuild=$(npm_package @esbuild/wasi-preview1@0.27.2) || exit
yosys=$(npm_package @yowasp/yosys@0.55.944) || exit
bench=$root/hosts/wasm/bench

# like_node MODES ARGUMENT...
like_node() {
    record_output "$work/expected" node --no-warnings "$bench/run-wasi.mjs" "${@:2}"
    [ -s "$work/expected" ] || fail "node printed nothing: ${*:2}"
    check_modes --modes "$1" "$work/expected" "$wasm" "${@:2}"
}

mkdir "$work/input"
cp "$jquery" "$work/input"
like_node "default hot" --dir "$work/input::/" "$esbuild/esbuild.wasm" --minify /jquery.js

node "$bench/unpack-yosys.mjs" "$yosys" "$work/share"
like_node "default stress" --dir "$work/share::/share" --dir "$bench/programs::/design" "$yosys/gen/yosys.core.wasm" \
    -q -p "read_verilog /design/processor.v; synth -noabc -top processor; write_verilog -noattr"

build_c "$bench/programs/stb_image.c"
like_node "default hot" "$work/stb_image.wasm"
finish
