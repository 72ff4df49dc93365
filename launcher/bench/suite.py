"""Debian's programs that embed Lua, alone and under the graft command.

Each also runs with IDLE=1, which makes its script return at once. What that takes is subtracted,
and so the times are Lua's share."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path

from benchmark import BUILD, GRAFT, ROOT, STOCK, WORK, Command, Group, Program, Step, Unavailable

HERE = Path(__file__).resolve().parent
PREFIX = WORK / "launcher"
BOOK = WORK / "book.md"
INSTALL = Command(["make", "-s", "-C", BUILD, "install", f"prefix={PREFIX}"])
# Fails a run in which no compiled code was entered.
CHECKED = ["sh", "-c", """rm -f "$GRAFT_STATS" && "$@" && grep -q '"entries": [1-9]' "$GRAFT_STATS" """, "-"]

Words = list[str | Path]


def write_book() -> None:
    BOOK.write_text("\n".join(path.read_text() for path in sorted(ROOT.glob("docs/*.md"))))


def program(needed: str, lua: str, command: Callable[[Words], Words], *steps: Step) -> Program:
    """`command` is given the words that go before the program."""

    def check() -> None:
        for path in Path(needed), PREFIX / f"lib/lua/{lua}/graft.so":
            if not path.exists():
                raise Unavailable(f"{path} is missing")

    def runner(launcher: Words, checker: Words) -> Command:
        env = {"GRAFT_STATS": str(WORK / "launcher.json"), "TEXINPUTS": f"{HERE}:"}
        idle = Command(command(launcher), env={**env, "IDLE": "1"})
        return Command([*checker, *command(launcher)], env=env, baseline=idle)

    commands = {STOCK: runner([], []), GRAFT: runner([PREFIX / "bin/graft"], [*CHECKED])}
    return Program(Path(needed).name, commands, prepare=[INSTALL, check, *steps])


def server(name: str, lua: str) -> Program:
    client: Words = [sys.executable, HERE / "serve.py", name]
    return program(f"/usr/sbin/{name}", lua, lambda launcher: client + launcher)


def pandoc(launcher: Words) -> Words:
    return [*launcher, "pandoc", "--quiet", "-f", "commonmark", "-L", HERE / "spelling.lua", BOOK]


def luatex(launcher: Words) -> Words:
    typeset = '"$@" -interaction=batchmode -halt-on-error figures.tex >&2 && cat figures.pdf'
    return ["sh", "-c", typeset, "-", *launcher, "luatex"]


def groups() -> list[Group]:
    programs = [
        server("haproxy", "5.3"),
        server("lighttpd", "5.4"),
        program("/usr/bin/pandoc", "5.3", pandoc, write_book),
        program("/usr/bin/luatex", "5.3", luatex),
    ]
    return [Group("Lua's share of programs under graft", programs)]
