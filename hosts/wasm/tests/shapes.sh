#!/bin/bash
# Hot functions of extreme shapes give the interpreter's result, whether or not they can be compiled.
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

# check_shape SHAPE SIZE OPTION...
check_shape() {
    python3 "$here/shapes.py" "$1" "$2" "$work/$1-$2.wasm"
    GRAFT=off record_output "$work/expected" "$wasm" --invoke run "$work/$1-$2.wasm" 1500
    check_modes "${@:3}" "$work/expected" "$wasm" --invoke run "$work/$1-$2.wasm" 1500
}

for shape in nested_loops nested_loops_with_locals loops_in_a_row loops_with_locals \
    rare_branches_with_locals wide_switch; do
    check_shape "$shape" 100
    check_shape "$shape" 6000 --modes default --failures 10
done
finish
