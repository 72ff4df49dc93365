#!/usr/bin/env bash
# Usage: zend.sh [default|hot|stress|opcache]...
# PHP's own Zend/tests and tests/lang fail nothing that the interpreter alone passes. Runs "hot" by default.
# The tests come from Debian's source package, fetched once into .deps-cache/, or from the unpacked source
# that GRAFT_TEST_PHP_SOURCE names.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

# shellcheck disable=SC2317 # called through fill_once
fetch_source() {
    local folder=$1 state=$work/apt package apt
    package=php$("${php[@]}" -r 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION;')
    mkdir -p "$folder" && open_private_apt "$state" deb-src &&
        (cd "$state" && "${apt[@]}" source --download-only "$package") &&
        tar -xf "$state/$package"_*.orig.tar.xz -C "$folder" --strip-components=1 --wildcards \
            --no-wildcards-match-slash '*/Zend/tests' '*/tests/lang' '*/run-tests.php'
}

source_folder=${GRAFT_TEST_PHP_SOURCE:-$root/.deps-cache/php-tests}
if [ -z "${GRAFT_TEST_PHP_SOURCE-}" ]; then
    require_command apt-get xz
    fill_once "$source_folder" fetch_source "$source_folder" || skip "PHP's source package cannot be fetched"
fi
# The runner writes beside the tests.
mkdir "$work/suite" "$work/suite/Zend" "$work/statistics" && cd "$work/suite" || exit
cp -r "$source_folder"/{run-tests.php,tests} . && cp -r "$source_folder/Zend/tests" Zend || exit
# This one asserts a wall-clock time, and so fails on a busy machine.
rm -f Zend/tests/concat_003.phpt

# failures_of ARGUMENT...: runs tests, and prints the paths of those that fail.
failures_of() {
    NO_INTERACTION=1 TEST_PHP_EXECUTABLE=${php[0]} "${php[@]}" run-tests.php -n -q --offline --no-color \
        "-j${JOBS:-2}" -W "$work/results" "$@" >"$work/log" 2>&1
    sed -En "s#^(FAILED|BORKED|LEAKED)[[:space:]]+($PWD/)?##p" "$work/results" | sort
}

# The runner wants each -d apart from its value.
read -ra with_opcache <<<"${opcache[*]/#-dzend/-d zend}"
for mode in "${@:-hot}"; do
    options=() settings=()
    case $mode in
    default) ;;
    hot) settings=(GRAFT_HOT=1) ;;
    stress) settings=(GRAFT_HOT=2 GRAFT_STRESS=exits) ;;
    opcache) settings=(GRAFT_HOT=1) options=("${with_opcache[@]}") ;;
    *) die "unknown mode '$mode'" ;;
    esac
    rm -f "$work"/statistics/*
    mapfile -t failed < <(
        export "${settings[@]}" "GRAFT_STATS=$work/statistics/%p"
        failures_of "${options[@]}" -d "extension=$extension" Zend/tests tests/lang
    )
    passed=$(grep -c ^PASSED "$work/results")
    compiled=$(grep -rlE '"entries": *[1-9]' "$work/statistics" | wc -l)
    ours=
    if [ ${#failed[@]} -gt 0 ]; then
        ours=$(printf '%s\n' "${failed[@]}" | comm -23 - <(failures_of "${options[@]}" "${failed[@]}"))
    fi
    if [ -n "$ours" ]; then
        fail "[$mode] stock passes these: $ours"
    elif [ "$passed" -lt 4000 ] || { [ "$mode" != default ] && [ "$compiled" -lt 100 ]; }; then
        fail "[$mode] only $passed tests passed, and $compiled ran compiled code"
    else
        pass "[$mode] $passed tests pass, $compiled of them in compiled code; stock fails ${#failed[@]} too"
    fi
done
finish
