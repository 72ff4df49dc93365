"""Runs .wast scripts through spec-runner, and judges the answers.

usage: spec.py JCO_FOLDER PATH... -- RUNNER...
       spec.py JCO_FOLDER PATH... --modules FOLDER      only writes their modules there
A PATH is a script, or a folder that is searched for them. When GRAFT_STATS is set, that file
receives the sums over all scripts.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from hosts.wasm.tests.wast import Form, float_bits, integer_bits, read_forms, string_bytes

HERE = Path(__file__).resolve().parent
QUIET_NAN = {32: 0x7FC << 20, 64: 0x7FF8 << 48}
STATISTICS = (
    "cached stitched regions entries exits failed code_bytes ir_instructions compile_us vectorised".split()
)
REFUSALS = {
    "assert_malformed": "invalid",
    "assert_invalid": "invalid",
    "assert_unlinkable": "unlinkable",
    "assert_trap": "trap",
    "assert_exhaustion": "trap",
    "assert_exception": "trap",
}
# What the runner may call a reference that a pattern without an operand accepts.
REFERENCES = {
    "ref.null": "null",
    "ref.func": "func",
    "ref.i31": "i31",
    "ref.struct": "struct",
    "ref.array": "array",
    "ref.exn": "exn",
    "ref.eq": "i31|struct|array",
    "ref.extern": r"i31|struct|array|host:\d+",
}


def lanes(value: Form) -> tuple[str, int, list[str]]:
    """A number's or a vector's kind of lane, their width and their texts."""
    shape, *texts = value.words[1:] if value.words[0] == "v128.const" else value.words
    return shape[0], int(re.split("[x.]", shape[1:])[0]), texts


def lane_bits(kind: str, width: int, text: str) -> int:
    return float_bits(text, width) if kind == "f" else integer_bits(text, width)


def encode(value: Form) -> str:
    if value.words[0].startswith("ref."):
        return "null" if value.words[0] == "ref.null" else f"host:{value.words[1]}"
    kind, width, texts = lanes(value)
    return hex(sum(lane_bits(kind, width, text) << i * width for i, text in enumerate(texts)))


def lane_matches(kind: str, width: int, text: str, bits: int) -> bool:
    if text == "nan:canonical":
        return bits & ~(1 << width - 1) == QUIET_NAN[width]
    if text == "nan:arithmetic":
        return bits & QUIET_NAN[width] == QUIET_NAN[width]
    return bits == lane_bits(kind, width, text)


def matches(value: Form, answer: str) -> bool:
    head, *operands = value.words
    if head == "either":
        return any(matches(choice, answer) for choice in value.forms)
    if head.startswith("ref."):
        return answer == encode(value) if operands else bool(re.fullmatch(REFERENCES[head], answer))
    kind, width, texts = lanes(value)
    return answer.startswith("0x") and all(
        lane_matches(kind, width, text, int(answer, 16) >> i * width & (1 << width) - 1)
        for i, text in enumerate(texts)
    )


def is_right(command: Form, answer: str) -> bool:
    kind = command.words[0]
    verdict, _, rest = answer.partition(" ")
    if kind in REFUSALS:
        cause = "uncaught exception" if kind == "assert_exception" else command.words[1][1:-1]
        # A module may be wrong in several ways at once, so only the other causes are compared.
        cause = "" if verdict == "invalid" else re.sub(r" \d+$", "", cause)
        return verdict == REFUSALS[kind] and rest.startswith(cause)
    if verdict != "ok" or kind != "assert_return":
        return verdict == "ok"
    values, expected = rest.split(), command.forms[1:]
    return len(values) == len(expected) and all(map(matches, expected, values))


def name(token: str) -> str:
    return "x" + string_bytes(token).hex()


def identifiers(form: Form) -> list[str]:
    return [word for word in form.words if word.startswith("$")]


@dataclass
class Script:
    """A script as lines for the runner, one for each of its commands that is not skipped."""

    path: Path
    stem: Path
    text: str = ""
    commands: list[tuple[Form, str]] = field(default_factory=list)
    sources: dict[str, str] = field(default_factory=dict)  # modules still in text, by file
    skipped: int = 0
    loads: int = 1  # the first is spectest
    instances: dict[str, int] = field(default_factory=dict)  # "" is the current one
    definitions: dict[str, str] = field(default_factory=dict)

    def read(self) -> Script:
        self.text = self.path.read_bytes().decode()
        forms = read_forms(self.text)
        if forms and not forms[0].words[0].startswith(("module", "assert_")):
            self.text = f"(module {self.text}\n)"
            forms = read_forms(self.text)
        for form in forms:
            if form.words[0] == "assert_malformed" and "binary" not in form.forms[0].words:
                self.skipped += 1
            else:
                self.commands.append((form, self.line_for(form)))
        return self

    def module_file(self, module: Form) -> str:
        file = f"{self.stem}-{module.start}.wasm"
        strings = b"".join(string_bytes(word) for word in module.words if word.startswith('"'))
        if "binary" in module.words:
            Path(file).write_bytes(strings)
        elif "quote" in module.words:
            self.sources[file] = strings.decode()
        else:
            text = self.text[module.start:module.end]
            self.sources[file] = re.sub(r"^\(module definition", "(module", text)
        return file

    def line_for(self, command: Form) -> str:
        kind = command.words[0]
        subject = command.forms[0] if kind.startswith("assert_") else command
        verb, names = subject.words[0], identifiers(subject)
        if verb != "module":
            instance = self.instances.get(names[0] if names else "", self.loads)
            export = next(word for word in subject.words if word.startswith('"'))
            return " ".join([verb, str(instance), name(export), *map(encode, subject.forms)])
        file = self.definitions[names.pop()] if "instance" in subject.words else self.module_file(subject)
        if "definition" in subject.words or REFUSALS.get(kind) == "invalid":
            self.definitions.update(dict.fromkeys(names, file))
            return f"check {file}"
        if kind == "module":
            self.instances.update(dict.fromkeys(["", *names], self.loads))
        self.loads += 1
        return f"load {file}"

    def place(self, command: Form) -> str:
        return f"{self.path}:{self.text.count(chr(10), 0, command.start) + 1}"


def assemble(jco: str, sources: dict[str, str]) -> None:
    """wasm-tools knows WebAssembly 3.0, and wabt the folded form of legacy exceptions."""
    listing = json.dumps(list(sources.items()))
    subprocess.run(["node", HERE / "assemble.mjs", jco], input=listing, text=True, check=True)
    for file, text in sources.items():
        if not Path(file).exists():
            options = ["--enable-exceptions", "--enable-tail-call", "--no-check"]
            subprocess.run(["wat2wasm", *options, "-", "-o", file], input=text.encode(), capture_output=True)


def is_convertible(script: Script, command: Form, line: str, counts: Counter[str]) -> bool:
    verb, _, file = line.partition(" ")
    if verb not in ("check", "load") or Path(file).exists():
        return True
    counts["failed"] += 1
    print(f"{script.place(command)}: cannot convert the module: {Path(file + '.error').read_text()}")
    return False


def run_script(script: Script, runner: list[str], prelude: list[str]) -> Counter[str]:
    counts = Counter(skipped=script.skipped)
    commands = [entry for entry in script.commands if is_convertible(script, *entry, counts)]
    statistics = script.stem.with_suffix(".json")
    ran = subprocess.run(
        runner,
        input="\n".join(prelude + [line for _, line in commands]) + "\n",
        stdout=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, "GRAFT_STATS": str(statistics)},
    )
    answers = ran.stdout.split("\n")[len(prelude):-1]
    for (command, _), answer in zip(commands, answers):
        if not is_right(command, answer):
            counts["failed"] += 1
            wanted = " ".join(script.text[command.start:command.end].split())[-200:]
            print(f"{script.place(command)}: got {answer} for {wanted}")
        elif command.words[0] != "register":
            counts["passed"] += 1
    unanswered = commands[len(answers):]
    if unanswered or ran.returncode:
        counts["failed"] += len(unanswered) or 1
        place = script.place(unanswered[0][0]) if unanswered else script.path
        print(f"{place}: the runner stopped with status {ran.returncode}")
    if statistics.exists():
        figures = json.loads(statistics.read_text())
        counts.update({f"graft {key}": figures[key] for key in STATISTICS})
    return counts


def read_scripts(jco: str, paths: list[str], work: Path) -> list[Script]:
    files = [HERE / "spectest.wat"]
    for path in map(Path, paths):
        found = sorted(path.rglob("*.wast")) if path.is_dir() else [path] * path.exists()
        if not found:
            print(f"wasm-spec: there is no .wast file at {path}", file=sys.stderr)
            sys.exit(2)
        files += found
    scripts = [Script(file, work / str(number)).read() for number, file in enumerate(files)]
    assemble(jco, {file: text for script in scripts for file, text in script.sources.items()})
    return scripts


def main(jco: str, arguments: list[str]) -> int:
    if arguments[-2] == "--modules":
        Path(arguments[-1]).mkdir(parents=True, exist_ok=True)
        read_scripts(jco, arguments[:-2], Path(arguments[-1]))
        return 0
    split = arguments.index("--")
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        spectest, *scripts = read_scripts(jco, arguments[:split], Path(folder))
        prelude = [spectest.commands[0][1], "register 0 " + name('"spectest"')]
        for script in scripts:
            totals.update(run_script(script, arguments[split + 1:], prelude))
    if os.environ.get("GRAFT_STATS"):
        figures = {key: totals[f"graft {key}"] for key in STATISTICS}
        Path(os.environ["GRAFT_STATS"]).write_text(json.dumps(figures) + "\n")
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
