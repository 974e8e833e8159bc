#!/usr/bin/env python3
"""Prints the README's chart as SVG. Its figures are the benchmark's tables in the given page."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

WIDTH, LABELS, MARGIN, TOP, HEADING, GAP, BAR = 720, 120, 50, 34, 28, 7, 11
SUNDA, NATIVE = "#1f6feb", "#9aa4af"
OVER_STREAM = "Speed over the stream's"


@dataclass
class Speeds:
    """Each is over the parallel stream's."""

    name: str
    sunda: float
    native: float | None


def number(cell: str) -> float | None:
    return float(cell) if re.fullmatch(r"[0-9.]+", cell) else None


def read(page: str, mark: str) -> list[Speeds]:
    """Returns the rows of the table between a pair of marks, without the mean and those that have no figures."""
    marked = re.search(f"<!-- begin {mark} -->(.*)<!-- end {mark} -->", page, re.DOTALL)
    if not marked:
        raise SystemExit(f"The page has no marks for {mark}")
    table = [[cell.strip() for cell in line.split("|")[1:-1]] for line in marked[1].splitlines() if line[:1] == "|"]
    rows = []
    for cells in table[2:]:
        row = dict(zip(table[0], cells, strict=True))
        sunda, native = number(row[OVER_STREAM]), number(row.get("Native, ms", ""))
        if sunda is not None and not cells[0].startswith("**"):
            rows.append(Speeds(cells[0], sunda, float(row["Stream, ms"]) / native if native else None))
    return rows


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(x: float, y: float, length: float, colour: str, label: str) -> str:
    box = f'<rect x="{x:.0f}" y="{y:.0f}" width="{length:.0f}" height="{BAR}" fill="{colour}"/>'
    return box + text(x + length + 4, y + BAR - 1, label)


def draw(groups: dict[str, list[Speeds]]) -> str:
    longest = max((max(row.sunda, row.native or 0) for rows in groups.values() for row in rows), default=1)
    unit = (WIDTH - LABELS - MARGIN) / longest
    parts = [
        bar(LABELS, 12, BAR, SUNDA, "Sunda, from plain Java"),
        bar(LABELS + 180, 12, BAR, NATIVE, "ISPC or C, without checks"),
    ]
    y = TOP
    for heading, rows in groups.items():
        if rows:
            parts.append(text(LABELS, y + HEADING - BAR, heading))
            y += HEADING
        for row in rows:
            parts.append(text(LABELS - 8, y + BAR - 1, row.name, "end"))
            for speed, colour in (row.sunda, SUNDA), (row.native, NATIVE):
                if speed is not None:
                    parts.append(bar(LABELS, y, unit * speed, colour, f"{speed:.1f}"))
                    y += BAR + 1
            y += GAP
    size = f'viewBox="0 0 {WIDTH} {y}" width="{WIDTH}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, f'<rect width="{WIDTH}" height="{y}" fill="white"/>', *parts, "</svg>"])


def main() -> None:
    page = Path(sys.argv[1]).read_text(encoding="utf-8")
    groups = {
        "Each suite's mean speed over parallel streams": read(page, "summary"),
        "Each array workload's speed over a parallel stream": read(page, "workloads"),
    }
    print(draw(groups))


if __name__ == "__main__":
    main()
