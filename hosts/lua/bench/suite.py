"""Lua programs under each version of Lua, with and without Graft, and under LuaJIT."""

from __future__ import annotations

import shutil
from pathlib import Path

from benchmark import BUILD, GRAFT, STOCK, WORK, Command, Group, Program, Unavailable, conda_package

HERE = Path(__file__).resolve().parent
OWN = HERE / "programs"
SHARE = Path("/usr/share/lua")
DEMO = {"raytracer", "connect_four", "json_codec"}
# From ci/setup, where the system has none.
LUA_55 = conda_package("lua=5.5").folder / "bin/lua"


def environment(version: str) -> dict[str, str]:
    # Debian installs luacheck and ldoc only for older versions of Lua, although they run on 5.4.
    return {
        "LUA_PATH": f";;{SHARE}/5.1/?.lua;{SHARE}/5.1/?/init.lua",
        "LUA_CPATH": f"{BUILD}/hosts/lua/{version}/.libs/?.so;;",
    }


def runners(*arguments: str | Path, status: int = 0, luajit: bool = True,
            version: str = "5.4") -> dict[str, Command]:
    lua = str(LUA_55) if version == "5.5" and not shutil.which("lua5.5") else f"lua{version}"
    interpreters = {STOCK: [lua], GRAFT: [lua, "-l", "graft"]}
    if luajit and version == "5.4":
        interpreters["LuaJIT"] = ["luajit"]
    return {
        name: Command([*words, *arguments], env=environment(version), status=status)
        for name, words in interpreters.items()
    }


def from_package(name: str, needed: Path, commands: dict[str, Command]) -> Program:
    def check() -> None:
        if not needed.exists():
            raise Unavailable(f"{needed} is missing")

    return Program(name, commands, prepare=[check])


def embedder(name: str, source: str, *arguments: str) -> Program:
    program = WORK / f"lua-{source}"
    build = 'cc -O2 "$1" -o "$2" $(pkg-config --cflags --libs lua5.4)'
    return Program(
        name,
        {
            STOCK: Command([program, *arguments], env={**environment("5.4"), "GRAFT": "off"}),
            GRAFT: Command([program, *arguments], env=environment("5.4")),
        },
        prepare=[Command(["sh", "-c", build, "-", OWN / f"{source}.c", program])],
    )


def brief_states() -> list[Program]:
    return [
        embedder(f"states_of_{rows}_rows", "brief_states", str(requests), str(rows))
        for requests, rows in ((1000, 5), (300, 100), (100, 1000), (30, 4000))
    ]


def workloads(version: str) -> list[Program]:
    return [
        Program(
            path.stem,
            runners(path, luajit=not path.stem.endswith("_54"), version=version),
            expected=path.with_suffix(".out"),
            demo=path.stem in DEMO and version == "5.4",
        )
        for path in sorted((HERE / "workloads").glob("*.lua"))
        if version != "5.3" or not path.stem.endswith("_54")
    ]


def real_programs(version: str) -> list[Program]:
    luacheck, ldoc = Path("/usr/bin/luacheck"), Path("/usr/bin/ldoc")
    checked = [SHARE / "5.1" / name for name in ("luacheck", "ldoc", "pl")]
    # luacheck ends with status 2, since ldoc ships stubs that do not parse.
    check = runners(luacheck, "--no-config", "--std=max", *checked, status=2, version=version)
    document = runners(ldoc, "-q", "-f", "markdown", "-d", WORK / "ldoc", checked[2], version=version)
    convert = runners(OWN / "json_round_trip.lua", "40", version=version)
    programs = [
        from_package("luacheck", luacheck, check),
        from_package("ldoc", ldoc, document),
        from_package("dkjson", SHARE / "5.1/dkjson.lua", convert),
    ]
    # The first two need a C module that Debian 12 lacks for 5.5, and assign to loops' variables.
    return programs[2:] if version == "5.5" else programs


def brief_runs() -> list[Program]:
    """As an editor starts them, for one file."""
    luacheck, ldoc, source = Path("/usr/bin/luacheck"), Path("/usr/bin/ldoc"), SHARE / "5.1/pl/List.lua"
    return [
        from_package("check_one_file", luacheck, runners(luacheck, "--no-config", "--only=0", "--", source)),
        from_package("document_one_file", ldoc, runners(ldoc, "-q", "-d", WORK / "ldoc", source)),
    ]


def libraries(version: str) -> list[Program]:
    modules = {"messagepack": "MessagePack", "inspect": "inspect", "penlight": "pl/xml", "uri": "uri"}
    if version == "5.5":
        del modules["penlight"]  # It assigns to loops' variables.
    return [
        from_package(name, SHARE / f"5.1/{module}.lua", runners(OWN / "libraries.lua", name, version=version))
        for name, module in modules.items()
    ]


def groups() -> list[Group]:
    lukewarm = [
        Program(name, runners(OWN / "lukewarm.lua", name))
        for name in ("dropped", "loops", "leaves", "script")
    ]
    scaling = [
        Program(name, runners(OWN / "scaling.lua", name, luajit=False))
        for name in ("idle_coroutines", "hooked_coroutine", "patterns", "growing_sizes", "small_then_large",
                     "sorted_records")
    ]
    unfavourable = [
        Program(name, runners(OWN / "unfavourable.lua", name, luajit=False))
        for name in ("collections", "tracebacks", "errors", "resumed_from_c", "brief_coroutines",
                     "protected_yields", "loads", "userdata_fields", "inherited_handler", "numerals")
    ]
    return [
        Group("Lua workloads", workloads("5.4")),
        Group("Real Lua programs", real_programs("5.4")),
        Group("Lua libraries", libraries("5.4")),
        *(Group(f"Lua {version} workloads", workloads(version)) for version in ("5.3", "5.5")),
        *(Group(f"Real Lua {version} programs", real_programs(version)) for version in ("5.3", "5.5")),
        *(Group(f"Lua {version} libraries", libraries(version)) for version in ("5.3", "5.5")),
        Group("Lua, unbiased branches", [Program("branchy_loop", runners(OWN / "branchy_loop.lua"))]),
        Group("Lua, brief runs", brief_runs()),
        Group("Lua, lukewarm code", lukewarm),
        Group("Lua, unfavourable code", unfavourable),
        Group("Lua, at scale", [*scaling, embedder("many_states", "many_states")]),
        Group("Lua, a state for each request", brief_states()),
    ]
