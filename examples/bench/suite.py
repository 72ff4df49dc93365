"""The stack machine of examples/pebble, against its own interpreter."""

from __future__ import annotations

from benchmark import BUILD, GRAFT, ROOT, STOCK, Command, Group, Program


def groups() -> list[Group]:
    programs = []
    for name in ("loops", "calls", "vectors"):
        argv = [BUILD / "examples/pebble/pebble-tested", ROOT / f"examples/pebble/{name}.pebble"]
        programs.append(Program(name, {STOCK: Command(argv, {"GRAFT": "off"}), GRAFT: Command(argv)}))
    return [Group("Pebble", programs)]
