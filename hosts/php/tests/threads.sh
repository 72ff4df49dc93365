#!/usr/bin/env bash
# In a thread-safe PHP, the cases pass, and so do requests on several threads that share their code.
# GRAFT_TEST_ZTS names the prefix of one that was configured with --enable-zts --enable-embed --enable-opcache.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

prefix=${GRAFT_TEST_ZTS-}
[ -n "$prefix" ] || skip "GRAFT_TEST_ZTS names no thread-safe PHP"
build_extension_for "$prefix"
quietly cc -O1 -Wall -Wextra -Werror -D_GNU_SOURCE "${includes[@]}" "$tests/threads/server.c" "-L$prefix/lib" \
    "-Wl,-rpath,$prefix/lib" -lphp -lpthread -o "$work/server" || die "the threaded server does not build"

settings=$'zend_extension=opcache\nopcache.file_update_protection=0\nopcache.jit=disable\n'
with_graft="${settings}extension=$work/build/hosts/php/.libs/graft.so"$'\n'

# serve FILE SETTINGS: keeps the answers of 4 threads, and then 4 more, to $requests for $page each.
# shellcheck disable=SC2317 # called through check
serve() {
    run_target "$work/server" 4 "$requests" "$tests/threads/$page" "$2" >"$1" && sort -o "$1" "$1"
}

# shellcheck disable=SC2317
matches() {
    serve "$work/found" "$with_graft$1" && cmp "$work/expected" "$work/found"
}

page=page.php requests=200
check "the interpreter alone" serve "$work/expected" "$settings"
check "threads, by sampling" matches ""
check "threads, with a file cache" matches "opcache.file_cache=$work"$'\n'
check "threads, with graft.hot" matches $'graft.hot=2\n'

# Code that embedded something of the thread which compiled it would go wrong in the others.
page=case.php requests=2
for program in "$tests"/cases/*.php; do
    serve "$work/expected" "${settings}case=\"$program\""
    check "${program##*/} on threads" matches "graft.hot=2"$'\n'"case=\"$program\""
done
finish_with_cases "$prefix"
