#!/usr/bin/env bash
# The plugin exports one symbol, and needs Capstone only when asked to disassemble.
. "$(dirname "$0")/ir-lib.sh"
require_command nm readelf

exported=$(nm --dynamic --defined-only "$GRAFT_PLUGIN" | awk '$2 != "A" { print $3 }')
check "the exports are: $exported" test "${exported%%@*}" = graft_negotiate -a "$(wc -l <<<"$exported")" -eq 1
needed=$(readelf --dynamic "$GRAFT_PLUGIN" | grep NEEDED)
check "libffi is linked" grep -q libffi <<<"$needed"
check "Capstone is not linked" test "${needed/capstone/}" = "$needed"
finish
