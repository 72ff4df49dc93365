#!/usr/bin/env bash
# The cases, and the programs in process/, also pass on conda-forge's PHP 8.5, with the extension built for that.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

require_command cc
prefix=$(conda_package php=8.5) || skip "conda-forge's PHP cannot be installed"
# php-config's list cannot be split where the path has spaces.
includes=("-isystem$prefix/include/php"{,/main,/TSRM,/Zend,/ext})
mkdir -p "$work/build/hosts/php/.libs" && ln -s "$build/.libs" "$work/build/.libs" || exit
quietly cc -shared -fPIC -O1 -fvisibility=hidden -fno-strict-aliasing -Wall -Wextra -Werror -D_GNU_SOURCE \
    -DGRAFT_PHP_VERSION='"test"' "-I$root" "-I$root/abi" "${includes[@]}" "$root"/hosts/php/{,*/}*.c -lm \
    -o "$work/build/hosts/php/.libs/graft.so" || die "the extension does not build for PHP 8.5"
for test in cases process; do
    check "$test.sh" quietly env "GRAFT_TEST_BUILD=$work/build" "GRAFT_TEST_PHP=$prefix/bin/php" "$tests/$test.sh"
done
finish
