#!/usr/bin/env bash
# Checks the run, check and error lines of every IR file in the tree, and of the example in docs/ir.md.
# ci/cross: arm64 armhf armel
. "$(dirname "$0")/ir-lib.sh"

sed -n '/^; The sum/,/^}/p' "$root/docs/ir.md" >"$work/example.gir"
mapfile -t files < <(find "$root/tests/ir" "$root/targets" "$work" -name '*.gir' | sort)

if emulated; then
    for model in $(processor_models "$GRAFT_TEST_ARCHITECTURE"); do
        check "IR files on $model" on_model "$model" graft-ir --test "${files[@]}"
    done
else
    check "IR files" run_target "$build/graft-ir" --test "${files[@]}"
fi
finish
