#!/usr/bin/env bash
# The cases, and the programs in process/, also pass on conda-forge's PHP 8.5, with the extension built for that.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

[ -z "${ASAN_OPTIONS-}" ] || skip "this PHP does not load a sanitized extension"
prefix=$(conda_package php=8.5) || skip "conda-forge's PHP cannot be installed"
build_extension_for "$prefix"
finish_with_cases "$prefix"
