#!/bin/bash
# Usage: assemble.sh FILE.wat FILE.wasm
# Converts a module that is too new for Debian's wat2wasm.
set -euo pipefail
here=$(dirname "$0")
# shellcheck source=ci/lib.sh
. "$here/../../../ci/lib.sh"

jco=$(npm_package "$(<"$here/jco-version")")
rm -f "$2"
node -p 'JSON.stringify([[process.argv[2], fs.readFileSync(process.argv[1], "utf8")]])' "$1" "$2" |
    node "$here/assemble.mjs" "$jco"
[ -f "$2" ] || die "$(<"$2.error")"
