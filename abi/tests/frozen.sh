#!/usr/bin/env bash
# The header keeps all that each released one promised, and a host built against that one runs on this plugin.
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../../tests/host-lib.sh"
require_command clang cc

# broken_promises RECORD HEADER_FOLDER
broken_promises() {
    "$root/abi/tests/describe.sh" "$2" >"$work/now" || echo "the header does not compile"
    grep -vxFf "$work/now" "$1"
}

example=$root/examples/abacus
for frozen in "$root"/abi/frozen/*/; do
    version=$(basename "$frozen")
    broken=$(broken_promises "$frozen/layout.txt" "$root/abi")
    if [ -z "$broken" ]; then pass "ABI $version is kept"; else fail "ABI $version is broken: $broken"; fi
    cc -O2 -D_GNU_SOURCE -I "$frozen" -o "$work/abacus" "$example"/*.c -ldl || fail "the example does not build"
    check_modes "$root/examples/tests/mixed.out" "$work/abacus" "$root/examples/tests/mixed.abacus"
done

for change in 's/uint32_t is_loop;/uint64_t is_loop;/' 's/( 10, MUL,/( 7, MUL,/' 's/^} graft_fact;/int64_t more; &/' \
    's/^    void (\*engine_free)/void (*inserted)(void); &/'; do
    mkdir -p "$work/changed"
    for file in graft.h graft_ir.h graft_ops.def; do sed "$change" "$root/abi/$file" >"$work/changed/$file"; done
    if [ -n "$(broken_promises "$frozen/layout.txt" "$work/changed")" ]; then pass "caught $change"; else fail "missed $change"; fi
done
finish
