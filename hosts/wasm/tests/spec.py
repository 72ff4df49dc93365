"""Runs .wast scripts through wast2json and spec-runner, and judges the answers.

usage: spec.py PATH... -- RUNNER...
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
from pathlib import Path
from typing import Any

Json = dict[str, Any]

WIDTHS = {"i8": 8, "i16": 16, "i32": 32, "i64": 64, "f32": 32, "f64": 64}
QUIET_NAN = {32: 0x7FC << 20, 64: 0x7FF8 << 48}
STATISTICS = "regions entries exits failed code_bytes ir_instructions compile_us".split()
REFUSALS = {
    "assert_malformed": "invalid",
    "assert_invalid": "invalid",
    "assert_unlinkable": "unlinkable",
    "assert_uninstantiable": "trap",
    "assert_trap": "trap",
    "assert_exhaustion": "trap",
}


def lanes(value: Json) -> tuple[int, list[str]]:
    """A value's lane width and lanes. References are numbered from 1, since 0 is null."""
    if value["type"] == "v128":
        return WIDTHS[value["lane_type"]], value["value"]
    if value["type"] in WIDTHS:
        return WIDTHS[value["type"]], [value["value"]]
    if value.get("value") == "null":
        return 32, ["0"]
    return 32, [str(int(value["value"]) + 1) if value["type"] == "externref" else "non-null"]


def encode(value: Json) -> str:
    width, texts = lanes(value)
    return hex(sum(int(text) << i * width for i, text in enumerate(texts)))


def lane_matches(text: str, width: int, bits: int) -> bool:
    if text == "nan:canonical":
        return bits & ~(1 << width - 1) == QUIET_NAN[width]
    if text == "nan:arithmetic":
        return bits & QUIET_NAN[width] == QUIET_NAN[width]
    return bits != 0 if text == "non-null" else bits == int(text)


def matches(value: Json, answer: str) -> bool:
    width, texts = lanes(value)
    bits = int(answer, 16)
    return all(
        lane_matches(text, width, bits >> i * width & (1 << width) - 1)
        for i, text in enumerate(texts)
    )


def is_right(command: Json, answer: str) -> bool:
    verdict, _, rest = answer.partition(" ")
    if command["type"] in REFUSALS:
        # A module may be wrong in several ways at once, so only the other causes are compared.
        cause = "" if verdict == "invalid" else re.sub(r" \d+$", "", command["text"])
        return verdict == REFUSALS[command["type"]] and rest.startswith(cause)
    if verdict != "ok" or command["type"] != "assert_return":
        return verdict == "ok"
    values = rest.split()
    expected = command["expected"]
    return len(values) == len(expected) and all(map(matches, expected, values))


def name(text: str) -> str:
    return "x" + text.encode().hex()


def runner_lines(commands: list[Json]) -> list[str]:
    lines = []
    loads = current = 0
    named: dict[str | None, int] = {}
    for command in commands:
        kind = command["type"]
        if "action" in command:
            action = command["action"]
            words = [action["type"], str(named.get(action.get("module"), current))]
            words += [name(action["field"]), *map(encode, action.get("args", []))]
            lines.append(" ".join(words))
        elif kind == "register":
            number = named.get(command.get("name"), current)
            lines.append(f"register {number} {name(command['as'])}")
        elif REFUSALS.get(kind) == "invalid":
            lines.append(f"check {command['filename']}")
        else:
            lines.append(f"load {command['filename']}")
            if kind == "module":
                current = loads
                if "name" in command:
                    named[command["name"]] = loads
            loads += 1
    return lines


def convert(script: Path, output: Path) -> list[Json]:
    subprocess.run(["wast2json", script, "-o", output], check=True)
    # wast2json leaves out the commas between the result types of a call that traps.
    text = re.sub(r'("type": "\w+"\})(?=\{"type")', r"\1,", output.read_text(encoding="utf-8"))
    commands: list[Json] = json.loads(text)["commands"]
    return commands


def run_script(script: Path, runner: list[str], work: Path, prelude: list[Json]) -> Counter[str]:
    counts: Counter[str] = Counter()
    try:
        everything = convert(script, work / "script.json")
    except subprocess.CalledProcessError:
        print(f"{script}: wast2json cannot convert it")
        return Counter(failed=1)
    commands = [command for command in everything if command.get("module_type") != "text"]
    counts["skipped"] = len(everything) - len(commands)
    statistics = work / "statistics.json"
    statistics.unlink(missing_ok=True)
    ran = subprocess.run(
        runner,
        input="\n".join(runner_lines(prelude + commands)) + "\n",
        stdout=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        cwd=work,
        env={**os.environ, "GRAFT_STATS": str(statistics)},
    )
    answers = ran.stdout.split("\n")[len(prelude):-1]
    for command, answer in zip(commands, answers):
        if not is_right(command, answer):
            counts["failed"] += 1
            wanted = command.get("text", command.get("expected", "ok"))
            print(f"{script}:{command['line']}: {command['type']}: wanted {wanted}, got {answer}")
        elif command["type"] != "register":
            counts["passed"] += 1
    unanswered = commands[len(answers):]
    if unanswered or ran.returncode:
        counts["failed"] += len(unanswered) or 1
        line = unanswered[0]["line"] if unanswered else "end"
        print(f"{script}:{line}: the runner stopped with status {ran.returncode}")
    if statistics.exists():
        figures = json.loads(statistics.read_text())
        counts.update({key: figures[key] for key in STATISTICS})
    return counts


def main(arguments: list[str]) -> int:
    split = arguments.index("--")
    scripts = []
    for path in map(Path, arguments[:split]):
        found = sorted(path.rglob("*.wast")) if path.is_dir() else [path] * path.exists()
        if not found:
            print(f"wasm-spec: there is no .wast file at {path}", file=sys.stderr)
            return 2
        scripts += found
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        prelude = convert(Path(__file__).with_name("spectest.wat"), work / "spectest.json")
        prelude.append({"type": "register", "as": "spectest"})
        for script in scripts:
            totals.update(run_script(script, arguments[split + 1:], work, prelude))
    if os.environ.get("GRAFT_STATS"):
        figures = {key: totals[key] for key in STATISTICS}
        Path(os.environ["GRAFT_STATS"]).write_text(json.dumps(figures) + "\n")
    print(f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped")
    return 1 if totals["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
