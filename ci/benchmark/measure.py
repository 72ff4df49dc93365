"""Prepares and runs a program's commands, checks each run's output and keeps the medians."""

from __future__ import annotations

import itertools
import json
import os
import shlex
import shutil
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

from . import BUILD, Command, Program, Step, Unavailable

SKIP_STATUS = 77


class Failure(Exception):
    """A run that went wrong, and so has no time."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    wall_seconds: float


@dataclass(frozen=True)
class Run:
    cost: Cost
    output: bytes


@dataclass
class Result:
    """Each of a program's runners is in one of the three mappings."""

    program: Program
    costs: dict[str, Cost] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)

    def drop(self, runner: str, cause: Failure | Unavailable) -> None:
        (self.failed if isinstance(cause, Failure) else self.skipped)[runner] = str(cause)


def environment(command: Command) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items()
                 if name != "GRAFT" and not name.startswith("GRAFT_")}
    plugin = str(BUILD / ".libs" / "libgraft.so")
    return {**inherited, "GRAFT_PLUGIN": plugin, "GRAFT_CACHE": "off", **command.env}


def wait_for_cpu_time(process: subprocess.Popen[bytes], timeout: float) -> float:
    """Ends the process, which leads its own group, and its children if it outlasts the timeout."""
    watchdog = threading.Timer(timeout, os.killpg, (process.pid, signal.SIGKILL))
    watchdog.start()
    try:
        _, status, usage = os.wait4(process.pid, 0)
    except KeyboardInterrupt:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    finally:
        watchdog.cancel()
    process.returncode = os.waitstatus_to_exitcode(status)
    return float(usage.ru_utime + usage.ru_stime)


def execute(command: Command, timeout: float) -> Run:
    argv = [str(word) for word in command.argv]
    if not shutil.which(str(command.cwd / argv[0]) if "/" in argv[0] else argv[0]):
        raise Unavailable(f"{argv[0]} is missing")
    with tempfile.TemporaryDirectory() as name:
        stdout, stderr, peak, stats = (Path(name, file) for file in ("out", "err", "peak", "stats"))
        env = environment(command)
        if command.statistic:
            env["GRAFT_STATS"] = str(stats)
        # A process inherits its parent's peak memory, and Python's would hide a small
        # interpreter's. So the parent is time(1), which passes on what wait4 tells it.
        wrapper = ["time", "-f", "%M", "-o", str(peak)]
        began = time.monotonic()
        with open(command.stdin or os.devnull, "rb") as source, \
                stdout.open("wb") as output, stderr.open("wb") as errors:
            process = subprocess.Popen(wrapper + argv, stdin=source, stdout=output, stderr=errors,
                                       cwd=command.cwd, env=env, start_new_session=True)
        seconds = wait_for_cpu_time(process, timeout)
        wall_seconds = time.monotonic() - began
        last_words = stderr.read_text(errors="replace").strip().splitlines()[-5:]
        if process.returncode == SKIP_STATUS and last_words:
            raise Unavailable(last_words[-1].removeprefix("SKIP: "))
        if process.returncode != command.status:
            cause = "timed out" if process.returncode < 0 else f"status {process.returncode}"
            raise Failure("\n    ".join([f"{cause}: {shlex.join(argv)}", *last_words]))
        if command.statistic:
            seconds = json.loads(stats.read_text())[command.statistic] / 1e6
        megabytes = int(peak.read_text().split()[-1]) / 1024
        return Run(Cost(seconds, megabytes, wall_seconds), stdout.read_bytes())


class Bench:
    def __init__(self, repeat: int, timeout: float) -> None:
        self.repeat = repeat
        self.timeout = timeout
        # A list, because commands hold dictionaries and cannot be hashed.
        self.steps_taken: list[tuple[Step, Failure | Unavailable | None]] = []

    def take(self, step: Step) -> None:
        """Runs a step the first time, and repeats its outcome afterwards."""
        outcomes = [outcome for taken, outcome in self.steps_taken if taken == step]
        fault = outcomes[0] if outcomes else None
        if not outcomes:
            try:
                if isinstance(step, Command):
                    self.prepare(step)
                    self.run(step)
                else:
                    step()
            except (Failure, Unavailable) as cause:
                fault = cause
            self.steps_taken.append((step, fault))
        if fault:
            raise fault

    def prepare(self, subject: Command | Program) -> None:
        for step in subject.prepare:
            self.take(step)

    def run(self, command: Command) -> Run:
        try:
            return execute(command, self.timeout)
        except OSError as cause:
            raise Failure(str(cause)) from cause

    def measure(self, program: Program, runners: list[str]) -> Result:
        result = Result(program)
        samples: dict[str, list[Cost]] = {}
        for runner in runners:
            command = program.commands[runner]
            try:
                self.prepare(program)
                self.prepare(command)
                if command.baseline:
                    self.prepare(command.baseline)
                samples[runner] = []
            except (Failure, Unavailable) as cause:
                result.drop(runner, cause)
        expected = expected_output(program) if samples else None
        # Runners take turns, so that a change in the machine's speed touches them all alike.
        for _ in range(self.repeat):
            for runner in list(samples):
                try:
                    run = self.run_less_baseline(program.commands[runner])
                    expected = run.output if expected is None else expected
                    if run.output != expected:
                        raise Failure(describe_difference(expected, run.output))
                    samples[runner].append(run.cost)
                except (Failure, Unavailable) as cause:
                    result.drop(runner, cause)
                    del samples[runner]
        for runner, costs in samples.items():
            seconds = statistics.median(cost.seconds for cost in costs)
            if seconds > 0:
                result.costs[runner] = Cost(seconds, statistics.median(c.megabytes for c in costs),
                                            statistics.median(c.wall_seconds for c in costs))
            else:
                result.drop(runner, Failure("too short to measure"))
        return result

    def run_less_baseline(self, command: Command) -> Run:
        run = self.run(command)
        baseline = self.run(command.baseline).cost if command.baseline else Cost(0, 0, 0)
        return Run(Cost(run.cost.seconds - baseline.seconds, run.cost.megabytes,
                        run.cost.wall_seconds - baseline.wall_seconds), run.output)


def expected_output(program: Program) -> bytes | None:
    if isinstance(program.expected, Path):
        return program.expected.read_bytes()
    return None if program.expected is None else program.expected.encode()


def describe_difference(expected: bytes, output: bytes) -> str:
    pairs = itertools.zip_longest(expected.splitlines(True), output.splitlines(True), fillvalue=b"")
    line, (wanted, found) = next(pair for pair in enumerate(pairs, 1) if pair[1][0] != pair[1][1])
    return f"wrong output at line {line}: {found[:80]!r}, not {wanted[:80]!r}"
