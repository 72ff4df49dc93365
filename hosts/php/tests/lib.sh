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
