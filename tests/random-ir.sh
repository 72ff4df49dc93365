#!/usr/bin/env bash
# A seeded slice of random IR programs on every target and feature level. ci/fuzz runs more, and under qemu
# does so through this script, with options for random-ir. That leaves to the native runs what needs no emulator.
# ci/cross: arm64 armhf armel
. "$(dirname "$0")/ir-lib.sh"

seed=1
if emulated; then
    for model in $(processor_models "$GRAFT_TEST_ARCHITECTURE"); do
        options=(--seed $((seed += 100000)) --count 150)
        [ $# -eq 0 ] || options=(--hasty "$@")
        GRAFT_TEST_TIMEOUT=$(($# ? 0 : 300)) check "random programs on $model" on_model "$model" random-ir "${options[@]}"
    done
    finish
fi

check "random programs" run_target "$build/random-ir" --count 2000
for pass in escape promote version; do
    changed=$("$build/random-ir" --count 300 --stage opt --effect "-$pass" | sed -n 's/^those passes changed //p')
    check "$pass changes at least one program in twenty" test "$changed" -ge 15
done
while read -r target hidden; do
    check "random programs for $target $hidden" \
        run_target "$build/random-ir" --target "$target" --cpu "$hidden" --seed $((seed += 100000)) --count 300
done < <(feature_levels)
finish
