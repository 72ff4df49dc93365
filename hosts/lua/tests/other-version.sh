#!/bin/bash
# Runs the scripts that suit any version of Lua, on the one that GRAFT_TEST_LUA_VERSION names.
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

scripts=(cases finding random)
emulated || scripts+=(like-stock module workloads)
emulated || is_sanitized || scripts+=(closing)
for script in "${scripts[@]}"; do
    check "$script.sh on Lua $version" quietly "$here/$script.sh"
done
finish
