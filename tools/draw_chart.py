#!/usr/bin/env python3
"""Prints the README's chart as SVG. Its figures are the first table of the page that the argument names."""

import sys
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from pathlib import Path
from xml.sax.saxutils import escape

WIDTH, LABELS, MARGIN, TOP, ROW, BAR = 720, 110, 50, 58, 30, 11
SUNDA, NATIVE = "#1f6feb", "#9aa4af"


@dataclass
class Speeds:
    """Each is over the parallel stream's."""

    name: str
    sunda: float
    native: float


def read(page: Path) -> list[Speeds]:
    """A row starts with a name and the times of the stream, of Sunda and of native code. One without times is a mean."""
    lines = dropwhile(lambda line: not line.startswith("|"), page.read_text(encoding="utf-8").splitlines())
    table = [line.split("|")[1:] for line in takewhile(lambda line: line.startswith("|"), lines)][2:]
    return [
        Speeds(name.split(",")[0].strip(), float(stream) / float(sunda), float(stream) / float(native))
        for name, stream, sunda, native, *_ in table
        if stream.strip()
    ]


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(x: float, y: float, length: float, colour: str, label: str) -> str:
    box = f'<rect x="{x:.0f}" y="{y:.0f}" width="{length:.0f}" height="{BAR}" fill="{colour}"/>'
    return box + text(x + length + 4, y + BAR - 1, label)


def draw(rows: list[Speeds]) -> str:
    unit = (WIDTH - LABELS - MARGIN) / max(max(row.sunda, row.native) for row in rows)
    height = TOP + ROW * len(rows)
    size = f'viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        text(LABELS, 20, "Speed over a parallel stream's, on the CPU"),
        bar(LABELS, 30, BAR, SUNDA, "Sunda, from plain Java"),
        bar(LABELS + 180, 30, BAR, NATIVE, "ISPC or C, without checks"),
    ]
    for place, row in enumerate(rows):
        y = TOP + ROW * place
        parts += [
            text(LABELS - 8, y + BAR + 4, row.name, "end"),
            bar(LABELS, y, unit * row.sunda, SUNDA, f"{row.sunda:.1f}"),
            bar(LABELS, y + BAR + 1, unit * row.native, NATIVE, f"{row.native:.1f}"),
        ]
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    print(draw(read(Path(sys.argv[1]))))
