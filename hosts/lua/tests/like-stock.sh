#!/bin/bash
# Programs that look for Graft, through the debug library, the collector and the order of tables, do not find it.
# shellcheck source=hosts/lua/tests/lib.sh
. "$(dirname "$0")/lib.sh"

for program in "$here"/like_stock/*.lua; do
    like_stock -- "$program"
done
finish
