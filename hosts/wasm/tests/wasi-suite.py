#!/usr/bin/env python3
"""Runs the preview 1 programs of WebAssembly/wasi-testsuite.

usage: wasi-suite.py FOLDER COMMAND...
FOLDER is a checkout of its branch prod/testsuite-all, and COMMAND runs graft-wasm.
"""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def fault(module: Path, command: list[str]) -> str | None:
    description = module.with_suffix(".json")
    wanted = json.loads(description.read_text()) if description.exists() else {}
    words = [f"--dir={folder}" for folder in wanted.get("dirs", [])]
    words += [f"--env={name}={value}" for name, value in wanted.get("env", {}).items()]
    with tempfile.TemporaryDirectory() as work:
        for folder in wanted.get("dirs", []):
            shutil.copytree(module.parent / folder, Path(work, folder))
        ran = subprocess.run(
            [*command, *words, str(module), *wanted.get("args", [])],
            input="", capture_output=True, text=True, cwd=work, timeout=60,
        )
    if ran.returncode != wanted.get("exit_code", 0):
        return f"status {ran.returncode}: {ran.stderr}"
    return None if ran.stdout == wanted.get("stdout", ran.stdout) else f"it printed {ran.stdout!r}"


def main(folder: Path, command: list[str]) -> int:
    modules = sorted(folder.resolve().glob("tests/*/testsuite/wasm32-wasip1/*.wasm"))
    command[0] = str(Path(shutil.which(command[0]) or command[0]).resolve())
    faults = [f"{module.stem}: {why}" for module in modules if (why := fault(module, command))]
    print(*faults, f"{len(modules) - len(faults)} passed, {len(faults)} failed", sep="\n")
    return 0 if modules and not faults else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]) if len(sys.argv) > 2 else __doc__)
