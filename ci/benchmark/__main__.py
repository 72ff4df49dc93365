"""Runs the benchmark suites beside their peers, and prints speed ratios from median CPU times."""

from __future__ import annotations

import argparse
import importlib
import platform
import re
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

from . import GRAFT, ROOT, STOCK, WORK, Group, Program, chart
from .measure import Bench
from .table import Table


# A suite of servers, which has its own way to measure and its own tables.
WEB = "web"


def find_suites() -> dict[str, list[Path]]:
    suites = {path.parents[1].name: [path] for path in sorted(ROOT.glob("hosts/*/bench/suite.py"))}
    suites["examples"] = [ROOT / "examples/bench/suite.py"]
    suites["launcher"] = [ROOT / "launcher/bench/suite.py"]
    suites["compile"] = sorted(ROOT.glob("hosts/*/bench/compile.py"))
    return {**suites, WEB: []}


def parse_arguments(suites: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="ci/bench", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(suites)}; by default all")
    add("-p", "--program", action="append", metavar="TEXT",
        help="only programs whose name, or whose group's name, contains TEXT")
    add("-r", "--runner", action="append", metavar="NAME",
        help=f"only these runners, such as {STOCK} and {GRAFT}")
    add("-n", "--repeat", type=int, default=5, metavar="N", help="runs of each (default 5)")
    add("--timeout", type=float, default=900, metavar="SECONDS", help="for one run (default 900)")
    add("--markdown", type=Path, metavar="FILE", help="also write the tables there")
    add("--chart", type=Path, metavar="FILE", help="draw the means there, as SVG")
    add("--demo", action="store_true", help="only a few programs per host, and no peers")
    add("--check-arguments", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    for name in options.suites:
        if name not in suites:
            parser.error(f"unknown suite '{name}'; choose from {', '.join(suites)}")
    if options.repeat < 1 or options.timeout <= 0:
        parser.error("--repeat and --timeout must be above zero")
    for path in (options.markdown, options.chart):
        if path and (path.is_dir() or not path.parent.is_dir()):
            parser.error(f"cannot write {path}")
    if options.demo:
        options.runner = [STOCK, GRAFT]
    return options


def load_groups(paths: list[Path]) -> Iterator[Group]:
    for path in paths:
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        yield from importlib.import_module(module).groups()


def chosen_runners(group: Group, program: Program, options: argparse.Namespace) -> list[str]:
    names = f"{group.name}\n{program.name}".lower()
    if options.demo and not program.demo:
        return []
    if options.program and not any(text.lower() in names for text in options.program):
        return []
    wanted = [name.lower() for name in options.runner or program.commands]
    return [runner for runner in program.commands if runner.lower() in wanted]


def show_progress(words: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{words}", end="", file=sys.stderr, flush=True)


def run_group(group: Group, bench: Bench, options: argparse.Namespace) -> Table:
    table = Table(group.name, [], [])
    for program in group.programs:
        if runners := chosen_runners(group, program, options):
            show_progress(f"{group.name}: {program.name}")
            table.results.append(bench.measure(program, runners))
            table.runners.extend([runner for runner in runners if runner not in table.runners])
    for runner in table.runners[1:]:
        if not any(runner in result.costs or runner in result.failed for result in table.results):
            table.runners.remove(runner)
    show_progress("")
    return table


def describe_method(repeat: int) -> str:
    information = Path("/proc/cpuinfo")
    model = information.exists() and re.search(r"model name\s*: (.*)", information.read_text())
    runs = "one run" if repeat == 1 else f"the median of {repeat} interleaved runs"
    return (f'"A vs B" is the time of B over that of A. Seconds are CPU time, {runs},\n'
            f"on {model[1] if model else platform.machine()}. MB is peak resident memory.\n")


def main() -> int:
    suites = find_suites()
    options = parse_arguments(list(suites))
    if options.check_arguments:
        return 0
    WORK.mkdir(parents=True, exist_ok=True)
    sys.path.append(str(ROOT))
    bench = Bench(options.repeat, options.timeout)
    tables = []
    for group in load_groups([path for name in options.suites or suites for path in suites[name]]):
        table = run_group(group, bench, options)
        if table.results:
            print(table.text(), flush=True)
            tables.append(table)
    results = [result for table in tables for result in table.results]
    web, is_web_right = "", True
    if WEB in options.suites or not (options.suites or options.program or options.runner):
        reporter = importlib.import_module("hosts.php.bench.web.report")
        web, is_web_right = reporter.run(options.program or [])
    if not web and not any(result.costs for result in results):
        print("ci/bench: no program was measured", file=sys.stderr)
        return 1
    method = describe_method(options.repeat) if results else ""
    print(method, end="")
    if options.markdown:
        parts = [method, *(table.markdown() for table in tables), web]
        options.markdown.write_text("\n".join(filter(None, parts)))
    if options.chart and tables:
        options.chart.write_text(chart.draw(tables))
    return 1 if any(result.failed for result in results) or not is_web_right else 0


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
