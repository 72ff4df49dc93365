#!/bin/bash
# The tests that every version of Lua has to pass, on 5.3.
# ci/cross: arm64 armhf
GRAFT_TEST_LUA_VERSION=5.3 exec "$(dirname "$0")/other-version.sh"
