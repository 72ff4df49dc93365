"""Draws each table's mean speeds as bars in SVG, one panel per table with a scale of its own."""

from __future__ import annotations

from html import escape

from . import GRAFT
from .table import Table, times

WIDTH = 720
MARGIN = 16
BARS_LEFT = 150
LONGEST_BAR = 490
ROW = 22


def label(x: float, y: int, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 15}" {attributes}>{escape(words)}</text>'


def draw(tables: list[Table]) -> str:
    shapes = [label(MARGIN, MARGIN, "Speed by CPU time, geometric mean. Longer is faster.")]
    y = MARGIN + ROW
    for table in tables:
        reference = table.runners[0]
        speeds = {runner: mean for runner in table.runners
                  if (mean := table.mean_speed(runner, reference))}
        if len(speeds) < 2:
            continue
        y += ROW // 2
        shapes.append(label(MARGIN, y, table.title, 'font-weight="bold"'))
        y += ROW
        for runner, mean in speeds.items():
            length = LONGEST_BAR * mean / max(speeds.values())
            colour = "#1a7f37" if runner == GRAFT else "#9aa4af"
            shapes += [
                label(BARS_LEFT - 8, y, runner, 'text-anchor="end"'),
                f'<rect x="{BARS_LEFT}" y="{y + 2}" width="{length:.1f}" height="{ROW - 5}"'
                f' fill="{colour}"/>',
                label(BARS_LEFT + length + 6, y, times(mean)),
            ]
            y += ROW
    height = y + MARGIN
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        f' viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="#ffffff"/>', *shapes, "</svg>\n"])
