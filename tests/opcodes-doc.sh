#!/usr/bin/env bash
# usage: tests/opcodes-doc.sh [--write]
# Checks that docs/opcodes.md is what abi/graft_ops.def says, or rewrites it.
set -euo pipefail
cd "$(dirname "$0")/.."

# shellcheck disable=SC2016 # the backquotes are Markdown
generate() {
    printf '# Opcodes\n\nMade from `%s` by `tests/opcodes-doc.sh --write`.\n\n```\n' abi/graft_ops.def
    sed -n '3,/\*\//{s/ \*\/$//;s/^ \* \{0,1\}//;p}' abi/graft_ops.def | sed 1,2d
    printf '```\n\n| Number | Opcode | Form | Operand types | Properties | Meaning |\n|--:|---|---|---|---|---|\n'
    awk -F '"' '/^GRAFT_OPCODE/ {
        number = $1; gsub(/^[^(]*\( *|,.*/, "", number)
        fields = $3; gsub(/ |NO_TYPE|0/, "", fields); split(fields, field, ",")
        gsub(/\|/, " ", field[3]); gsub(/\|/, " ", field[4]); gsub(/[|*<~]/, "\\\\&", $4)
        printf "| %s | `%s` | %s | %s | %s | %s |\n", number, $2, field[2], field[3], field[4], $4
    }' abi/graft_ops.def
}

if [ "${1-}" = --write ]; then
    generate >docs/opcodes.md
elif ! generate | diff -u docs/opcodes.md -; then
    echo "docs/opcodes.md is out of date: run tests/opcodes-doc.sh --write"
    exit 1
fi
