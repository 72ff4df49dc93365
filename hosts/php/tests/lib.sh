# shellcheck shell=bash
# Sourced by the PHP tests. Sets $php (the stock interpreter, as an array), $graft (the same with the
# extension), $opcache (options that turn opcache on) and $tests (this folder). GRAFT_TEST_PHP names the
# interpreter if it is not the one that the build was configured for.

tests=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=tests/host-lib.sh
. "$tests/../../../tests/host-lib.sh"

extension=$build/hosts/php/.libs/graft.so
require_file "$extension"
if emulated; then
    php=("$sysroot/usr/bin/php" -n)
else
    php=("${GRAFT_TEST_PHP:-$(sed -n 's/^PHP_BINARY = //p' "$build/Makefile")}" -n)
fi
require_file "${php[0]}"
graft=("${php[@]}" -d "extension=$extension")

# with_extensions NAME...: prints the options that load those which the interpreter does not have built in.
with_extensions() {
    local name
    for name in "$@"; do
        "${php[@]}" -m | grep -qi "\b$name\$" && continue
        if [ "$name" = opcache ]; then echo "-dzend_extension=$name"; else echo "-dextension=$name"; fi
    done
}

opcache=()
if ! emulated; then
    mapfile -t opcache < <(with_extensions opcache)
    opcache+=(-d opcache.enable_cli=1 -d opcache.file_update_protection=0 -d opcache.jit=disable)
fi

# matches_stock [CHECK_MODES_OPTION...] -- ARGUMENT...: Graft gives what the interpreter alone does.
matches_stock() {
    local options=()
    while [ "$1" != -- ]; do options+=("$1") && shift; done
    shift
    record_output "$work/expected" "${php[@]}" "$@"
    check_modes "${options[@]}" "$work/expected" "${graft[@]}" "$@"
}

# build_extension_for PREFIX: builds it in $work/build for another PHP, and sets $includes to that one's folders.
build_extension_for() {
    require_command cc
    # php-config's list cannot be split where the path has spaces.
    includes=("-isystem$1/include/php"{,/main,/TSRM,/Zend,/ext} "-idirafter$1/include")
    mkdir -p "$work/build/hosts/php/.libs" && ln -s "$build/.libs" "$work/build/.libs" || exit
    quietly cc -shared -fPIC -O1 -fvisibility=hidden -fno-strict-aliasing -Wall -Wextra -Werror -D_GNU_SOURCE \
        -DGRAFT_PHP_VERSION='"test"' "-I$root" "-I$root/abi" "${includes[@]}" "$root"/hosts/{,php/,php/*/}*.c -lm \
        -o "$work/build/hosts/php/.libs/graft.so" || die "the extension does not build for $1"
}

# finish_with_cases PREFIX: runs the cases, and the tests of the process, the heap and the shortcuts, on that PHP, and finishes.
finish_with_cases() {
    local test
    for test in cases process free-lists huge-pages shortcuts; do
        check "$test.sh" quietly env "GRAFT_TEST_BUILD=$work/build" "GRAFT_TEST_PHP=$1/bin/php" "$tests/$test.sh"
    done
    finish
}
