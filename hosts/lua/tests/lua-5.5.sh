#!/bin/bash
# The tests that every version of Lua has to pass, on 5.5.
GRAFT_TEST_LUA_VERSION=5.5 exec "$(dirname "$0")/other-version.sh"
