"""The wasm suite: Graft beside its own interpreter, Cranelift and V8."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmark import BUILD, GRAFT, STOCK, WORK, Command, Group, Program, Step
from benchmark import conda_package, npm_package

HERE = Path(__file__).resolve().parent
DEMO = {"base64", "prime_search", "register_vm"}
SHAPES = """nested_loops nested_loops_with_locals loops_in_a_row loops_with_locals
    rare_branches_with_locals wide_switch"""
COLLECTED = {"trees": 4000, "queue": 50_000_000, "shapes": 50_000_000}
WASMER = conda_package("wasmer")
SYNTHESIS = (
    "read_verilog /design/processor.v; chparam -set WIDTH 32 processor; "
    "synth -noabc -top processor;  write_verilog -noattr"
)


def build_c(source: Path, simd: bool = True) -> tuple[Path, Command]:
    module = WORK / f"{source.stem}.wasm"
    flags = ["--target=wasm32-wasi", "-O2", "-isystem", "/usr/include/stb"] + ["-msimd128"] * simd
    # Without a sysroot of its own, clang would take the host's headers.
    return module, Command(["clang", *flags, "--sysroot=/usr", source, "-o", module])


def precompiled(module: Path, words: Sequence[str], folders: Sequence[str] = ()) -> Command:
    wasmer = WASMER.folder / "bin" / "wasmer"
    output = WORK / f"{module.stem}.wasmu"
    precompile = Command([wasmer, "compile", "--cranelift", module, "-o", output])
    volumes = [word for folder in folders for word in ("--volume", folder.replace("::", ":"))]
    run: list[str | Path] = [wasmer, "run", "-q", "--disable-cache", "--cranelift", *volumes]
    return Command([*run, output, "--", *words], prepare=[WASMER.install, precompile])


def runners(
    module: Path, words: Sequence[str] = (), folders: Sequence[str] = (), stdin: Path | None = None
) -> dict[str, Command]:
    """Cranelift's time is that of its precompiled code, less the start of its runtime."""
    rest: list[str | Path] = [word for folder in folders for word in ("--dir", folder)]
    rest += [module, *words]
    empty, build_empty = build_c(HERE / "programs" / "empty.c")
    baseline = precompiled(empty, ())
    cranelift = precompiled(module, words, folders)
    steps = [build_empty, *baseline.prepare, *cranelift.prepare]
    return {
        STOCK: Command([BUILD / "graft-wasm", *rest], env={"GRAFT": "off"}, stdin=stdin),
        GRAFT: Command([BUILD / "graft-wasm", *rest], stdin=stdin),
        "Cranelift": dataclasses.replace(cranelift, stdin=stdin, baseline=baseline, prepare=steps),
        "V8": Command(["node", "--no-warnings", HERE / "run-wasi.mjs", *rest], stdin=stdin),
    }


def with_cache(program: Program) -> Program:
    """Adds a run that finds the cache empty, and one that finds it as a first run left it."""
    cold = program.commands[GRAFT]

    def starting_from(folder: str, fill: str) -> Command:
        argv = ["sh", "-c", f'rm -rf "$GRAFT_CACHE" && {fill} && exec "$@"', "sh", *cold.argv]
        return dataclasses.replace(cold, argv=argv, env={"GRAFT_CACHE": f"{program.name}.{folder}"})

    second = starting_from("second", f"cp -a {program.name}.seed $GRAFT_CACHE")
    added = {
        "First run, writing the cache": starting_from("first", "true"),
        "Second run": dataclasses.replace(second, prepare=[starting_from("seed", "true")]),
    }
    return dataclasses.replace(program, commands={**program.commands, **added})


def with_timeout(program: Program) -> Program:
    runner, *words = program.commands[GRAFT].argv
    added = {"With --timeout": Command([runner, "--timeout", "1h", *words])}
    return dataclasses.replace(program, commands={**program.commands, **added})


def c_program(source: Path, *words: str, simd: bool = True) -> Program:
    module, build = build_c(source, simd)
    output = source.with_suffix(".out")
    expected = output if output.exists() else None
    return Program(source.stem, runners(module, words), expected, [build], source.stem in DEMO)


def ruby() -> Program:
    package, binaryen = npm_package("@ruby/3.4-wasm-wasi@2.10.1"), conda_package("binaryen")
    module = WORK / "ruby.wasm"
    original = package.folder / "dist" / "ruby+stdlib.wasm"
    link = Command([sys.executable, HERE / "link-ruby.py", original, binaryen.folder / "bin", module])
    commands = runners(module, (), [f"{HERE / 'programs'}::/app"])
    del commands["V8"]  # node 20 aborts on it
    return Program("ruby", commands, None, [package.install, binaryen.install, link])


def beside_node(name: str, words: Sequence[str | Path], script: Sequence[str | Path], step: Step) -> Program:
    """Debian's node is too old for these, so it is conda-forge's."""
    node = conda_package("nodejs")
    commands = {
        STOCK: Command([BUILD / "graft-wasm", *words], env={"GRAFT": "off"}),
        GRAFT: Command([BUILD / "graft-wasm", *words]),
        "V8": Command([node.folder / "bin" / "node", "--no-warnings", *script], prepare=[node.install]),
    }
    return Program(name, commands, None, [step])


def collected(export: str, size: int) -> Program:
    module = WORK / "objects.wasm"
    assemble = Command([HERE.parent / "tests" / "assemble.sh", HERE / "programs" / "objects.wat", module])
    words: list[str | Path] = [export, module, str(size)]
    return beside_node(export, ["--invoke", *words], [HERE / "invoke.mjs", *words], assemble)


def exceptions() -> Program:
    emscripten, module = conda_package("emscripten"), WORK / "exceptions.wasm"
    compiler: list[str | Path] = ["micromamba", "run", "-p", emscripten.folder, "em++", "-fwasm-exceptions"]
    build = Command([*compiler, "-O2", "-c", HERE / "programs" / "exceptions.cpp", "-o", "exceptions.o"])
    # Linking with -O2 would run a wasm-opt that is too old for this emscripten.
    link = Command([*compiler, "-O1", "-sSTANDALONE_WASM", "exceptions.o", "-o", module])
    program = beside_node("exceptions", [module], [HERE / "run-wasi.mjs", module], link)
    return dataclasses.replace(program, prepare=[emscripten.install, build, link])


def packaged_programs() -> list[Program]:
    esbuild = npm_package("@esbuild/wasi-preview1@0.27.2")
    yosys = npm_package("@yowasp/yosys@0.55.944")
    bundler = esbuild.folder / "esbuild.wasm"
    jquery = Path("/usr/share/javascript/jquery/jquery.js")
    three = npm_package("three@0.160.0")
    library, both = three.folder / "build" / "three.module.js", [esbuild.install, three.install]
    share = WORK / "yosys-share"
    unpack: list[Step] = [
        yosys.install,
        Command(["node", HERE / "unpack-yosys.mjs", yosys.folder, share]),
    ]
    folders = [f"{share}::/share", f"{HERE / 'programs'}::/design"]
    synthesis = runners(yosys.folder / "gen" / "yosys.core.wasm", ["-q", "-p", SYNTHESIS], folders)
    return [
        Program("esbuild_version", runners(bundler, ["--version"]), "0.27.2\n", [esbuild.install]),
        Program("esbuild", runners(bundler, ["--minify"], stdin=jquery), None, [esbuild.install]),
        Program("esbuild_three", runners(bundler, ["--minify"], stdin=library), None, both),
        Program("yosys", synthesis, None, unpack),
        ruby(),
    ]


def extreme_shape(shape: str) -> Program:
    module = WORK / f"{shape}.wasm"
    write = Command([sys.executable, HERE.parent / "tests" / "shapes.py", shape, "6000", module])
    argv: list[str | Path] = [BUILD / "graft-wasm", "--invoke", "run", module, "20000"]
    commands = {
        STOCK: Command(argv, env={"GRAFT": "off"}),
        GRAFT: Command(argv),
        "GRAFT_HOT=1": Command(argv, env={"GRAFT_HOT": "1"}),
    }
    return Program(shape, commands, None, [write])


def deep_paths() -> Program:
    module, build = build_c(HERE / "programs" / "deep_paths.c")
    return Program(module.stem, runners(module, (), [f"{WORK}::/work"]), "200000\n", [build])


def groups() -> list[Group]:
    workloads = [c_program(source) for source in sorted((HERE / "workloads").glob("*.c"))]
    loops = [c_program(source, simd=False) for source in sorted((HERE / "loops").glob("*.c"))]
    programs = HERE / "programs"
    real = [*packaged_programs(), c_program(programs / "stb_image.c", "40")]
    return [
        Group("wasm workloads", list(map(with_timeout, workloads))),
        Group("Real wasm programs", list(map(with_cache, real))),
        Group("wasm, 12 unbiased branches", [c_program(programs / "branches.c")]),
        Group("wasm loops, built without SIMD", loops),
        Group("WebAssembly 3.0", [exceptions(), *(collected(*item) for item in COLLECTED.items())]),
        Group("WASI, paths ten folders deep", [deep_paths()]),
        Group("wasm, 6,000 of a kind in one function", list(map(extreme_shape, SHAPES.split()))),
    ]
