#!/usr/bin/env bash
# A seeded slice of random IR programs on every target and feature level. ci/fuzz runs more.
# ci/cross: arm64 armhf armel
. "$(dirname "$0")/ir-lib.sh"

seed=1
if emulated; then
    for model in $(processor_models); do
        check "random programs on $model" on_model "$model" random-ir --seed $((seed += 100000)) --count 150
    done
    finish
fi

check "random programs" run_target "$build/random-ir" --count 2000
while read -r target hidden; do
    check "random programs for $target $hidden" \
        run_target "$build/random-ir" --target "$target" --cpu "$hidden" --seed $((seed += 100000)) --count 300
done < <(feature_levels)
finish
