"""PHP's benchmarks, with and without opcache, beside PHP's own tracing JIT."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from benchmark import BUILD, GRAFT, STOCK, Command, Group, Program

HERE = Path(__file__).resolve().parent
DEMOS = {"neural_net", "pricing_rules", "regex_vm"}
# How many rounds make each library run for a second or so.
ROUNDS = {"twig": 1500, "php_parser": 500, "commonmark": 100, "phpseclib": 40}

EXTENSION = [f"-dextension={BUILD}/hosts/php/.libs/graft.so"]
OPCACHE = ["-dzend_extension=opcache", "-dopcache.enable_cli=1", "-dopcache.file_update_protection=0"]
TRACING = ["-dopcache.jit=tracing", "-dopcache.jit_buffer_size=64M"]
NO_JIT = ["-dopcache.jit=disable"]
FOR_LIBRARIES = [f"-dextension={name}" for name in ("ctype", "mbstring", "tokenizer")]


def runners(arguments: Sequence[str | Path]) -> dict[str, Command]:
    options: dict[str, list[str]] = {
        STOCK: [],
        GRAFT: EXTENSION,
        "opcache": OPCACHE + NO_JIT,
        "Graft+opcache": OPCACHE + NO_JIT + EXTENSION,
        "tracing JIT": OPCACHE + TRACING,
    }
    return {name: Command(["php", "-n", *added, *arguments]) for name, added in options.items()}


def programs_in(folder: str) -> list[Program]:
    return [
        Program(path.stem, runners([path]), expected=path.with_suffix(".out"), demo=path.stem in DEMOS)
        for path in sorted((HERE / folder).glob("*.php"))
    ]


def groups() -> list[Group]:
    libraries = [
        Program(name, runners([*FOR_LIBRARIES, HERE / "libraries" / f"{name}.php", str(rounds)]))
        for name, rounds in ROUNDS.items()
    ]
    script = HERE / "lukewarm" / "lukewarm.php"
    lukewarm = [Program(name, runners([script, name])) for name in ("dropped", "loops", "leaves")]
    return [
        Group("PHP workloads", programs_in("workloads")),
        Group("PHP libraries", libraries),
        Group("PHP, unbiased branches", programs_in("branchy")),
        Group("PHP, lukewarm code", lukewarm),
        Group("PHP, many fibers and classes", programs_in("scale")),
    ]
