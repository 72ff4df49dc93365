#!/usr/bin/env bash
# The tarball holds every file that git does.
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../../tests/host-lib.sh"
[ -e "$root/.git" ] || skip "this is no git checkout"

make -s -C "$build" distdir distdir="$work/graft" >"$work/log" 2>&1 || fail "make distdir: $(tail -n 5 "$work/log")"
absent=$(git -C "$root" ls-files | grep -vE '^(\.gitignore$|\.ci/)' | while read -r file; do [ -e "$work/graft/$file" ] || echo "$file"; done)
if [ -z "$absent" ]; then pass "nothing is missing"; else fail "not in the tarball: $absent"; fi
finish
