#!/usr/bin/env python3
"""The benchmark harness must compute its ratios rightly, and give none for a wrong run."""

import sys
import unittest
from pathlib import Path
from xml.etree import ElementTree

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmark import GRAFT, STOCK, Command, Program, Step, chart  # noqa: E402
from benchmark.measure import Bench, Cost, Result  # noqa: E402
from benchmark.table import Table  # noqa: E402


def shell(script: str, *prepare: Step) -> Command:
    return Command(["sh", "-c", script], cwd=Path.cwd(), prepare=prepare)


def measure(expected: str | None, **commands: Command) -> Result:
    return Bench(repeat=2, timeout=60).measure(Program("p", commands, expected), list(commands))


def timed(stock: float, graft: float) -> Result:
    return Result(Program("p", {}), {STOCK: Cost(stock, 1, stock), GRAFT: Cost(graft, 1, graft)})


class HarnessTest(unittest.TestCase):
    def test_wrong_runs_have_no_time(self) -> None:
        result = measure("a\n", good=shell("echo a"), longer=shell("echo a; echo b"),
                         crashed=shell("echo a; exit 3"))
        self.assertEqual(list(result.costs), ["good"])
        self.assertIn("wrong output at line 2", result.failed["longer"])
        self.assertIn("status 3", result.failed["crashed"])

    def test_runners_must_agree_without_an_expectation(self) -> None:
        self.assertEqual(list(measure(None, a=shell("echo a"), b=shell("echo b")).failed), ["b"])

    def test_missing_peers_are_skipped(self) -> None:
        result = measure("", absent=Command(["no-such-peer"]),
                         unprepared=shell(":", shell("echo 'SKIP: no package' >&2; exit 77")))
        self.assertEqual(result.skipped, {"absent": "no-such-peer is missing", "unprepared": "no package"})

    def test_a_shared_step_runs_once(self) -> None:
        calls: list[None] = []

        def step() -> None:
            calls.append(None)

        measure("", a=shell(":", step), b=shell(":", step))
        self.assertEqual(len(calls), 1)

    def test_the_mean_is_geometric(self) -> None:
        table = Table("<a & b>", [STOCK, GRAFT], [timed(2, 1), timed(4, 0.5)])
        self.assertEqual([row[1] for row in table.rows()], ["Graft vs stock", "2.00x", "8.00x", "4.00x"])
        labels = list(ElementTree.fromstring(chart.draw([table])).itertext())
        self.assertIn("<a & b>", labels)
        self.assertIn("4.00x", labels)

    def test_a_failure_leaves_no_mean(self) -> None:
        broken = Result(Program("p", {}), {STOCK: Cost(1, 1, 1)}, failed={GRAFT: "wrong output"})
        self.assertIsNone(Table("t", [STOCK, GRAFT], [timed(2, 1), broken]).mean_speed(GRAFT, STOCK))


if __name__ == "__main__":
    unittest.main()
