"""Makes a WASI command that runs /app/main.rb from npm's CRuby, a reactor with imports from JavaScript.

usage: link-ruby.py RUBY.wasm BINARYEN_BIN OUTPUT.wasm
"""

from __future__ import annotations

import io
import subprocess
import sys
import tempfile
from pathlib import Path

TYPES = {0x7F: "i32", 0x7E: "i64", 0x7D: "f32", 0x7C: "f64"}
FEATURES = "bulk-memory sign-ext mutable-globals nontrapping-float-to-int multivalue".split()
ARGUMENTS = ["ruby", "-EUTF-8", "-e_=0"]
SCRIPT = "begin; load '/app/main.rb'; rescue Exception => e; warn e.full_message; end; STDOUT.flush"


class Reader(io.BytesIO):
    def number(self) -> int:
        byte = self.read(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * self.number()

    def vector(self) -> bytes:
        return self.read(self.number())

    def section(self) -> range:
        """Skips the id and the size, and counts the entries."""
        return range([self.number() for _ in range(3)][-1])


def stubs(ruby: bytes) -> dict[str, str]:
    """A module for each that Ruby imports from, bar WASI. Handles stand for themselves, and the rest trap."""
    reader = Reader(ruby[8:])
    types = []
    for _ in reader.section():
        reader.number()
        types.append([" ".join(TYPES[code] for code in reader.vector()) for _ in range(2)])
    fields: dict[str, str] = {}
    for _ in reader.section():
        module, name, _ = reader.vector().decode(), reader.vector().decode(), reader.number()
        parameters, results = types[reader.number()]
        body = "unreachable" if module != "canonical_abi" else "local.get 0" if results else "nop"
        function = f'(func (export "{name}") (param {parameters}) (result {results}) ({body}))'
        fields[module] = fields.get(module, "") + function
    return {name: f"(module {text})" for name, text in fields.items() if not name.startswith("wasi")}


def string(text: str) -> str:
    """Leaves the address of a copy in $text."""
    stores = (f"(i32.store8 offset={i} (local.get $text) (i32.const {byte}))"
              for i, byte in enumerate(text.encode() + b"\0"))
    return f"(local.set $text (call $new (i32.const {len(text) + 1})))" + "".join(stores)


def starter() -> str:
    arguments = "".join(
        f"{string(word)} (i32.store offset={8 * i} (local.get $list) (local.get $text))"
        f"(i32.store offset={8 * i + 4} (local.get $list) (i32.const {len(word) + 1}))"
        for i, word in enumerate(ARGUMENTS)
    )
    return f"""(module
      (import "ruby" "memory" (memory 1))
      (import "ruby" "_initialize" (func $initialize))
      (import "ruby" "cabi_realloc" (func $realloc (param i32 i32 i32 i32) (result i32)))
      (import "ruby" "ruby-init: func(args: list<string>) -> ()" (func $boot (param i32 i32)))
      (import "ruby" "rb-eval-string-protect: func(str: string) -> tuple<handle<rb-abi-value>, s32>"
        (func $eval (param i32 i32) (result i32)))
      (func $new (param i32) (result i32)
        (call $realloc (i32.const 0) (i32.const 0) (i32.const 4) (local.get 0)))
      (func (export "_start") (local $list i32) (local $text i32)
        (call $initialize)
        (local.set $list (call $new (i32.const {8 * len(ARGUMENTS)})))
        {arguments}
        (call $boot (local.get $list) (i32.const {len(ARGUMENTS)}))
        {string(SCRIPT)}
        (drop (call $eval (local.get $text) (i32.const {len(SCRIPT) + 1})))))"""


def main(ruby: Path, binaryen: Path, output: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        inputs: list[str | Path] = [ruby, "ruby"]
        for name, text in {**stubs(ruby.read_bytes()), "start": starter()}.items():
            source, binary = Path(folder, f"{name}.wat"), Path(folder, f"{name}.wasm")
            source.write_text(text)
            subprocess.run([binaryen / "wasm-as", source, "-o", binary], check=True)
            inputs += [binary, name]
        enabled = [f"--enable-{feature}" for feature in FEATURES]
        subprocess.run([binaryen / "wasm-merge", "-n", *enabled, *inputs, "-o", output], check=True)
    # node refuses a command that also exports _initialize.
    output.write_bytes(output.read_bytes().replace(b"\x0b_initialize\0", b"\x0b_initialise\0", 1))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
