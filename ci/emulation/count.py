"""Counts the guest instructions that the workloads execute under qemu, with Graft and without.

Run by `ci/cross ARCH count`, which names the build, the sysroot and the emulator in the environment.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ["GRAFT_TEST_BUILD"])
SYSROOT = Path(os.environ["GRAFT_TEST_SYSROOT"])
WORK = BUILD / "count"
COUNTER = WORK / "counter.so"
SUFFIXES = {"lua": "lua", "php": "php", "wasm": "c"}
# Sampling depends on time, which emulation distorts; a threshold makes the counts repeatable.
THRESHOLD = "100"
# Where a workload gives its size: the end of its first line of constants, or the argument of main.
SIZES = {"lua": r"^local [A-Z, ]+(?:<const> )?= (?:\d+, )*(\d+)$", "php": r"^main\((\d+)"}
# The PHP workloads' random numbers overflow 32-bit integers. Schrage's method gives the same ones without.
WIDE_STEP = "$this->state = $this->state * 48271 % 2147483647;"
NARROW_STEP = ("$next = $this->state % 44488 * 48271 - intdiv($this->state, 44488) * 3399;"
               " $this->state = $next < 0 ? $next + 2147483647 : $next;")
# hash_ring's hashes overflow too, which PHP would print as deprecated millions of times.
PHP_OPTIONS = ["-n", "-d", "error_reporting=E_ALL&~E_DEPRECATED"]

Words = Sequence[str | Path]


@dataclass(frozen=True)
class Run:
    instructions: int
    output_digest: str


def check(words: Words) -> bytes:
    environment = {"GRAFT_PLUGIN": str(BUILD / ".libs/libgraft.so"), "GRAFT_HOT": THRESHOLD, **os.environ,
                   "LUA_CPATH_5_4": f"{BUILD}/hosts/lua/5.4/.libs/?.so"}
    done = subprocess.run(words, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit(f"ci/cross: status {done.returncode} from {' '.join(map(str, words))}")
    return done.stdout


def count(words: Words) -> Run:
    with tempfile.NamedTemporaryFile("r") as log:
        counting: Words = ["-plugin", COUNTER, "-d", "plugin", "-D", log.name]
        output = check([*os.environ["GRAFT_TEST_EMULATOR"].split(), *counting, *words])
        return Run(int(log.read()), hashlib.sha256(output).hexdigest())


def count_reference(words: Words) -> Run:
    """A count that Graft has no part in is kept for as long as its files stay the same."""
    digest = hashlib.sha256(os.environ["GRAFT_TEST_EMULATOR"].encode())
    for word in words:
        digest.update(word.read_bytes() if isinstance(word, Path) else word.encode())
    kept = WORK / f"{digest.hexdigest()}.json"
    if not kept.exists():
        kept.write_text(json.dumps(vars(count(words))))
    return Run(**json.loads(kept.read_text()))


def adapted(host: str, source: Path, divisor: int, triple: str) -> Path:
    """A copy of a Lua or PHP workload that does that many times less, and suits the size of integers."""
    if host not in SIZES:
        return source
    text = source.read_text()
    size = re.search(SIZES[host], text, re.MULTILINE)
    if not size:
        sys.exit(f"ci/cross: cannot find the size of {source.name}")
    text = f"{text[:size.start(1)]}{math.ceil(int(size[1]) / divisor)}{text[size.end(1):]}"
    if triple.startswith("arm-"):
        text = text.replace(WIDE_STEP, NARROW_STEP)
    (WORK / source.name).write_text(text)
    return WORK / source.name


def commands(host: str, source: Path, triple: str) -> tuple[Words, Words]:
    """The reference, and the same program under Graft."""
    if host == "lua":
        lua = SYSROOT / "usr/bin/lua5.4"
        return [lua, source], [lua, "-l", "graft", source]
    if host == "php":
        php: Words = [SYSROOT / "usr/bin/php", *PHP_OPTIONS]
        return [*php, source], [*php, "-d", f"extension={BUILD}/hosts/php/.libs/graft.so", source]
    native, module = WORK / source.stem, WORK / f"{source.stem}.wasm"
    compiler = [f"{triple}-gcc", f"--sysroot={SYSROOT}", f"-L{SYSROOT}/usr/lib/{triple}"]
    check([*compiler, "-O2", "-ffp-contract=off", source, "-o", native, "-lm"])
    check(["clang", "--target=wasm32-wasi", "--sysroot=/usr", "-O2", "-msimd128", source, "-o", module])
    return [native], [BUILD / "graft-wasm", module]


def compare(host: str, sources: list[Path], triple: str) -> None:
    is_wasm = host == "wasm"
    reference_name, ratio_name = ("C", "Graft / C") if is_wasm else ("stock", "stock / Graft")
    print(f"{host + ', millions':<20}{reference_name:>10}{'Graft':>10}{ratio_name:>15}")
    ratios = []
    for source in sources:
        reference_words, graft_words = commands(host, source, triple)
        reference, graft = count_reference(reference_words), count(graft_words)
        if graft.output_digest != reference.output_digest:
            sys.exit(f"ci/cross: {source.name} prints something else under Graft")
        ratio = reference.instructions / graft.instructions
        ratios.append(1 / ratio if is_wasm else ratio)
        millions = "".join(f"{run.instructions / 1e6:>10.0f}" for run in (reference, graft))
        print(f"{source.stem:<20}{millions}{ratios[-1]:>15.2f}", flush=True)
    print(f"{'geometric mean':<40}{statistics.geometric_mean(ratios):>15.2f}\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="ci/cross ARCH count", description=__doc__)
    parser.add_argument("triple", help=argparse.SUPPRESS)
    parser.add_argument("host", nargs="?", choices=list(SUFFIXES))
    parser.add_argument("names", nargs="*", default=[""], metavar="NAME", help="only workloads so named")
    parser.add_argument("--shrink", type=int, default=1, metavar="N",
                        help="make the Lua and PHP workloads N times shorter")
    options = parser.parse_args()
    if options.shrink < 1:
        parser.error("--shrink takes a number from 1 up")
    WORK.mkdir(exist_ok=True)
    check(["cc", "-O2", "-shared", "-fPIC", HERE / "counter.c", "-o", COUNTER])
    for host in [options.host] if options.host else SUFFIXES:
        found = sorted(ROOT.glob(f"hosts/{host}/bench/workloads/*.{SUFFIXES[host]}"))
        sources = [path for path in found if any(name in path.stem for name in options.names)]
        if not sources:
            sys.exit(f"ci/cross: there is no such {host} workload")
        copies = [adapted(host, source, options.shrink, options.triple) for source in sources]
        compare(host, copies, options.triple)
    print("These are counts of guest instructions under emulation, compiling included. They are not times.")


if __name__ == "__main__":
    main()
