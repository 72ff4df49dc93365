"""Turns a group's results into speed ratios, and those into text and Markdown tables."""

from __future__ import annotations

import statistics
from dataclasses import dataclass

from . import GRAFT
from .measure import Result


def speed(result: Result, runner: str, other: str) -> float | None:
    """How many times as fast as `other` the runner was."""
    if runner in result.costs and other in result.costs:
        return result.costs[other].seconds / result.costs[runner].seconds
    return None


def times(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}x"


def duration(seconds: float) -> str:
    return f"{seconds:.{4 if seconds < 0.1 else 2}f}"


@dataclass(frozen=True)
class Table:
    title: str
    # The first is the reference.
    runners: list[str]
    results: list[Result]

    def comparisons(self) -> list[tuple[str, str]]:
        """Every runner against the reference, then Graft against each peer."""
        reference, *others = self.runners
        pairs = [(runner, reference) for runner in others]
        if GRAFT in others:
            pairs += [(GRAFT, peer) for peer in others if peer != GRAFT]
        return pairs

    def mean_speed(self, runner: str, other: str) -> float | None:
        """Over the programs that both have. A failure leaves no mean, as it could flatter."""
        if any(runner in result.failed or other in result.failed for result in self.results):
            return None
        speeds = [ratio for result in self.results if (ratio := speed(result, runner, other))]
        return statistics.geometric_mean(speeds) if speeds else None

    def rows(self) -> list[list[str]]:
        pairs = self.comparisons()
        rows = [["program", *(f"{runner} vs {other}" for runner, other in pairs),
                 *(f"{runner} {unit}" for unit in ("s", "wall s", "MB") for runner in self.runners)]]
        for result in self.results:
            seconds, wall, memory = [], [], []
            for runner in self.runners:
                cost = result.costs.get(runner)
                absent = "failed" if runner in result.failed else "-"
                seconds.append(duration(cost.seconds) if cost else absent)
                wall.append(duration(cost.wall_seconds) if cost else "-")
                memory.append(f"{cost.megabytes:.1f}" if cost else "-")
            ratios = [times(speed(result, *pair)) for pair in pairs]
            rows.append([result.program.name, *ratios, *seconds, *wall, *memory])
        if len(self.results) > 1 and pairs:
            means = [times(self.mean_speed(*pair)) for pair in pairs]
            rows.append(["geometric mean", *means, *[""] * (3 * len(self.runners))])
        return rows

    def notes(self) -> list[str]:
        programs_by_note: dict[str, list[str]] = {}
        for result in self.results:
            for verb, causes in (("FAILED", result.failed), ("Skipped", result.skipped)):
                for runner, cause in causes.items():
                    note = f"{verb} {runner} on \0: {cause}"
                    programs_by_note.setdefault(note, []).append(result.program.name)
        return [note.replace("\0", ", ".join(programs), 1)
                for note, programs in programs_by_note.items()]

    def text(self) -> str:
        rows = self.rows()
        widths = [max(map(len, column)) for column in zip(*rows)]
        lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
                 for row in rows]
        return "\n".join([self.title, *lines, *self.notes()]) + "\n"

    def markdown(self) -> str:
        header, *body = self.rows()
        rule = ["---", *["---:"] * (len(header) - 1)]
        lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
                 for row in (header, rule, *body)]
        notes = ["\n" + note.splitlines()[0] for note in self.notes()]
        return "\n".join([f"### {self.title}", "", *lines, *notes]) + "\n"
