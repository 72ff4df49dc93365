#!/usr/bin/env bash
# Prints what a program compiled against FOLDER's graft.h depends on: each constant's value, and each field's
# offset and type on 64 and on 32 bits. A struct that begins with its size may grow, so only the others' sizes
# are printed. A compatible header prints all that an older one did.
set -euo pipefail
folder=${1:?usage: describe.sh FOLDER}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

{
    echo '#include "graft.h"'
    echo 'int printf(const char *, ...);'
    echo 'int main(void) {'
    {
        echo '#include "graft.h"' | clang -E -P -I "$folder" - | grep -oE '\bGRAFT_[A-Z0-9_]+\b'
        sed -nE 's/^#define (GRAFT_[A-Z_]+) +[^ "].*/\1/p' "$folder/graft.h" "$folder/graft_ir.h"
    } | grep -vE '^GRAFT_(ABI_MINOR|PTR)$' | sort -u | sed 's/.*/printf("& = %lld\\n", (long long)&);/'
    echo '}'
} | clang -x c -I "$folder" -o "$work/constants" -
"$work/constants"

for target in x86_64-linux-gnu arm-linux-gnueabihf; do
    clang --target=$target -ffreestanding -fsyntax-only -x c -Xclang -fdump-record-layouts-complete "$folder/graft.h" |
        awk -F ' [|] ' -v target="${target%%-*}" '
            $2 ~ /^(struct|union) / { name = $2; fields = 0; next }
            name !~ / graft_/ { next }
            $2 ~ /^  [^ ]/ { if (!fields++) grows = $2 ~ / size$/; print target, name, $1 + 0, substr($2, 3) }
            $2 ~ /^\[sizeof/ && !grows { print target, name, $2 }'
done
