#!/bin/bash
# Bad input is refused by name, with its offset, and limits lie where the manual puts them.
# shellcheck source=hosts/wasm/tests/lib.sh
. "$(dirname "$0")/lib.sh"

# refuse CAUSE BYTES: the bytes follow a module's header.
refuse() {
    printf '\0asm\1\0\0\0%b' "$2" >"$work/bytes.wasm"
    expect 1 "*at byte offset $1" "$work/bytes.wasm"
}

# feature NAME WAT2WASM_OPTION FIELDS
feature() {
    assemble feature "$2" <<<"(module $3)"
    expect 1 "*at byte offset*$1*past WebAssembly 3.0*" "$work/feature.wasm"
}

: >"$work/empty.wasm"
expect 1 "*the file is empty" "$work/empty.wasm"
echo '(module)' >"$work/text.wat"
expect 1 "*text file*wat2wasm" "$work/text.wat"
printf '\177ELF\2\1\1\0' >"$work/native"
expect 1 "*not a WebAssembly module" "$work/native"
printf '\0asm\r\0\1\0' >"$work/component.wasm"
expect 1 "*is a component*" "$work/component.wasm"
expect 1 "*cannot read*Is a directory" "$work"

one_function='\1\4\1\140\0\0\3\2\1\0'
refuse "11 (0xb): unexpected end*truncated inside the type section" '\1\4\1'
refuse "8 (0x8): malformed section id 99" '\143\0'
refuse "10 (0xa): too many types*" '\1\5\377\377\377\377\17'
refuse "23 (0x17): illegal opcode 0xff" "$one_function"'\12\5\1\3\0\377\13'
refuse "25 (0x19): type mismatch: expected i32, found i64" "$one_function"'\12\10\1\6\0\102\0\105\32\13'
refuse "23 (0x17): too many locals: the limit is 50000" "$one_function"'\12\10\1\6\1\321\206\3\177\13'
refuse "11 (0xb): *stack switching*" '\1\3\1\135\0'
refuse "23 (0x17): *wide arithmetic*" "$one_function"'\12\6\1\4\0\374\23\13'
refuse "11 (0xb): *custom page sizes*" '\5\4\1\10\1\0'
feature "threads" --enable-threads '(memory 1 1 shared)'

# The same faults among other instructions, where validation takes its short cut.
# among_others CAUSE INSTRUCTIONS
among_others() {
    assemble faulty --no-check <<<"(module (memory 1) (global i64 (i64.const 0)) (global (mut f32) (f32.const 0))
        (func (local i32 i64 funcref) (local.set 0 (i32.const 1)) $2 nop nop nop nop nop nop nop nop unreachable))"
    expect 1 "*at byte offset*$1" "$work/faulty.wasm"
}
among_others "expected i32, found i64" "local.get 1 i32.eqz"
among_others "expected i32, found i64" "local.get 1 local.get 0 i32.add"
among_others "expected i64, found i32" "local.get 0 local.get 0 i64.store"
among_others "expected i32, found i64" "global.get 0 local.tee 0"
among_others "expected f32, found i32" "i32.const 1 global.set 1"
among_others "expected i32, found *func*" "local.get 2 local.set 0"
among_others "expected i32, found nothing" "i32.const 1 block i32.const 1 i32.add end"
among_others "global is immutable" "i64.const 1 global.set 0"
among_others "unknown global 2" "global.get 2"
among_others "unknown local 3" "local.get 3"
among_others "alignment must not be larger than natural" "i32.const 0 i32.load16_u align=4"
padding='\1\1\1\1\1\1\1\1\0\13'
refuse "*integer too large" "$one_function"'\12\23\1\21\0\101\200\200\200\200\20'"$padding"
refuse "*unknown memory 0" "$one_function"'\12\22\1\20\0\101\0\50\0\0'"$padding"

assemble table <<<'(module (table 10000001 funcref))'
expect 1 "*table of over 10,000,000 elements" "$work/table.wasm"

assemble import <<<'(module (import "env" "line\nbreak" (func)))'
expect 1 '*unknown import: function env.line\\x0abreak' "$work/import.wasm"
assemble import <<<'(module (import "wasi_snapshot_preview1" "fd_close" (func (param i64))))'
expect 1 "*incompatible import type: function wasi_snapshot_preview1.fd_close" "$work/import.wasm"

# nest DEPTH OPENING CLOSING: a function "_start" that repeats each, given in hexadecimal.
nest() {
    python3 - "$@" >"$work/nested.wasm" <<'END'
import sys
def sized(data): return bytes(len(data) >> 7 * i & 127 | 128 * (i < 4) for i in range(5)) + data
body = b"\0" + b"".join(bytes.fromhex(part) * int(sys.argv[1]) for part in sys.argv[2:]) + b"\x0b"
head = b"\0asm\1\0\0\0\1\4\1\x60\0\0\3\2\1\0\7\x0a\1\6_start\0\0\x0a"
sys.stdout.buffer.write(head + sized(b"\1" + sized(body)))
END
}
ulimit -s 1024
nest 500001 0240 0b
expect 1 "*nested too deeply: the limit is 500000" "$work/nested.wasm"
nest 500001 4100 1a
expect 1 "*too many operands*500000" "$work/nested.wasm"
for mode in default $modes; do
    nest 500000 0240 0b
    in_mode "$mode" expect 0 "" "$work/nested.wasm"
    nest 20000 0340 41000d000b
    in_mode "$mode" expect 0 "" "$work/nested.wasm"
    nest 20000 41010440 0b
    in_mode "$mode" expect 0 "" "$work/nested.wasm"
    nest 100000 4101 1a
    in_mode "$mode" expect 0 "" "$work/nested.wasm"
done
finish
