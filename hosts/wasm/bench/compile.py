"""How fast wasm compiles: all of Yosys beside Cranelift, and how the time grows with size."""

from __future__ import annotations

import functools
import random
from collections.abc import Callable
from pathlib import Path

from benchmark import BUILD, GRAFT, WORK, Command, Group, Program, conda_package, npm_package

COMPILE_ALL = BUILD / "hosts" / "wasm" / "bench" / "compile-all"
ROOM = {"GRAFT_CODE_LIMIT": "1024M"}
BASELINE = {**ROOM, "GRAFT_TIERS": "baseline"}
LOCALS = 24
FUNCTIONS = 10


def arithmetic(choose: random.Random) -> str:
    a, b, c = (choose.randrange(LOCALS) for _ in range(3))
    operation = choose.choice(["add", "xor", "mul", "sub", "rotl"])
    return (
        f"local.get {a}\nlocal.get {b}\ni32.load offset={4 * choose.randrange(999)}\n"
        f"i32.{operation}\nlocal.tee {c}\nlocal.get {a}\ni32.store\n"
    )


def branches(choose: random.Random) -> str:
    condition = f"local.get {choose.randrange(LOCALS)}\n"
    return f"{condition}if\n{arithmetic(choose)}else\n{arithmetic(choose)}end\n"


def loops(choose: random.Random) -> str:
    value = f"local.get {choose.randrange(LOCALS)}\n"
    call = f"{value}{value}call_indirect (param i32)\n"
    return f"loop\n{branches(choose)}{value}br_if 0\nend\n{call}"


def switch(choose: random.Random) -> str:
    """One case of a dispatch loop. It closes one of the blocks around the br_table."""
    return f"end\n{arithmetic(choose)}{arithmetic(choose)}br $dispatch\n"


def write_module(piece: Callable[[random.Random], str], size: int) -> None:
    choose = random.Random(1)
    count = size // piece(choose).count("\n")
    text = "(module (memory 1) (table 1 funcref)\n"
    # The locals are loaded: constants would fold, and a function with so many parameters is not stitched.
    prologue = "".join(f"i32.const {4 * i} i32.load local.set {i}\n" for i in range(LOCALS))
    for _ in range(FUNCTIONS):
        body = "".join(piece(choose) for _ in range(count))
        if piece is switch:
            table = "local.get 0 br_table " + " ".join(map(str, range(count)))
            body = f"loop $dispatch {'block ' * count} {table} {body} end"
        text += f"(func (local {'i32 ' * LOCALS})\n{prologue}{body})\n"
    (WORK / f"{piece.__name__}-{size}.wat").write_text(text + ")\n")


def growth(piece: Callable[[random.Random], str], settings: dict[str, str]) -> Program:
    def command(size: int) -> Command:
        stem = f"{piece.__name__}-{size}"
        return Command(
            [COMPILE_ALL, f"{stem}.wasm"],
            env=settings,
            statistic="compile_us",
            prepare=[
                functools.partial(write_module, piece, size),
                Command(["wat2wasm", f"{stem}.wat", "-o", f"{stem}.wasm"]),
            ],
        )

    sizes = (40000, 4000)
    return Program(piece.__name__, {f"{size:,} instructions": command(size) for size in sizes})


def groups() -> list[Group]:
    wasmer = conda_package("wasmer")
    yosys = npm_package("@yowasp/yosys@0.55.944")
    module = yosys.folder / "gen" / "yosys.core.wasm"
    # wasmer names its compiler on stdout, where both runners must print nothing.
    silently = ["sh", "-c", 'exec "$@" >/dev/null', "sh"]
    compile_with: list[str | Path] = [*silently, wasmer.folder / "bin" / "wasmer", "compile", "--cranelift"]
    cranelift = Command([*compile_with, module, "-o", "compiled.wasmu"], prepare=[wasmer.install])
    commands = {
        "Cranelift": cranelift,
        GRAFT: Command([COMPILE_ALL, module], env=ROOM),
        # It leaves out 1% of the 34,000 functions.
        "Baseline tier": Command([COMPILE_ALL, module, "400"], env=BASELINE),
    }
    pieces = (arithmetic, branches, loops, switch)
    return [
        Group("Compiling a whole module", [Program("yosys", commands, "", [yosys.install])]),
        Group("Compiling one function", [growth(p, ROOM) for p in pieces]),
        Group("Stitching one function", [growth(p, BASELINE) for p in pieces]),
    ]
