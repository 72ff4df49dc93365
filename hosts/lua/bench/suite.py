"""Lua programs under lua5.4, with and without Graft, and under LuaJIT."""

from __future__ import annotations

from pathlib import Path

from benchmark import BUILD, GRAFT, STOCK, WORK, Command, Group, Program, Unavailable

HERE = Path(__file__).resolve().parent
OWN = HERE / "programs"
SHARE = Path("/usr/share/lua")
DEMO = {"raytracer", "connect_four", "json_codec"}

# Debian installs luacheck and ldoc only for older versions of Lua, although they run on 5.4.
ENVIRONMENT = {
    "LUA_PATH": f";;{SHARE}/5.1/?.lua;{SHARE}/5.1/?/init.lua",
    "LUA_CPATH": f"{BUILD}/hosts/lua/.libs/?.so;;",
}


def runners(*arguments: str | Path, status: int = 0, luajit: bool = True) -> dict[str, Command]:
    interpreters = {STOCK: ["lua5.4"], GRAFT: ["lua5.4", "-l", "graft"]}
    if luajit:
        interpreters["LuaJIT"] = ["luajit"]
    return {
        name: Command([*words, *arguments], env=ENVIRONMENT, status=status)
        for name, words in interpreters.items()
    }


def from_package(name: str, needed: Path, commands: dict[str, Command]) -> Program:
    def check() -> None:
        if not needed.exists():
            raise Unavailable(f"{needed} is missing")

    return Program(name, commands, prepare=[check])


def many_states() -> Program:
    program = WORK / "lua-many-states"
    build = 'cc -O2 "$1" -o "$2" $(pkg-config --cflags --libs lua5.4)'
    return Program(
        "many_states",
        {
            STOCK: Command([program], env={**ENVIRONMENT, "GRAFT": "off"}),
            GRAFT: Command([program], env=ENVIRONMENT),
        },
        prepare=[Command(["sh", "-c", build, "-", OWN / "many_states.c", program])],
    )


def groups() -> list[Group]:
    workloads = [
        Program(
            path.stem,
            runners(path, luajit=not path.stem.endswith("_54")),
            expected=path.with_suffix(".out"),
            demo=path.stem in DEMO,
        )
        for path in sorted((HERE / "workloads").glob("*.lua"))
    ]
    luacheck, ldoc = Path("/usr/bin/luacheck"), Path("/usr/bin/ldoc")
    # luacheck ends with status 2, since ldoc ships stubs that do not parse.
    checked = [SHARE / "5.1" / name for name in ("luacheck", "ldoc", "pl")]
    programs = [
        from_package("luacheck", luacheck, runners(luacheck, "--no-config", "--std=max", *checked, status=2)),
        from_package("ldoc", ldoc, runners(ldoc, "-q", "-f", "markdown", "-d", WORK / "ldoc", checked[2])),
        from_package("dkjson", SHARE / "5.4/dkjson.lua", runners(OWN / "json_round_trip.lua", "40")),
    ]
    lukewarm = [
        Program(name, runners(OWN / "lukewarm.lua", name))
        for name in ("dropped", "loops", "leaves", "script")
    ]
    scaling = [
        Program(name, runners(OWN / "scaling.lua", name, luajit=False))
        for name in ("idle_coroutines", "hooked_coroutine", "patterns", "growing_sizes", "small_then_large")
    ]
    return [
        Group("Lua workloads", workloads),
        Group("Real Lua programs", programs),
        Group("Lua, unbiased branches", [Program("branchy_loop", runners(OWN / "branchy_loop.lua"))]),
        Group("Lua, lukewarm code", lukewarm),
        Group("Lua, at scale", [*scaling, many_states()]),
    ]
