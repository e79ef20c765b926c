"""Draws the output of `./run bench --json` as an SVG chart."""

import argparse
import json
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

ROWS = ("launch", "repeat", "write", "update", "upload", "download", "rows", "allocate")
UNITS = {"us": "µs", "ms": "ms", "MiB": "MiB"}
COLOURS = {"cubind": "#1769aa", "bare C": "#9aa0a6", "other libraries": "#e08a2e"}
MARGIN, LABEL, BAR, PANEL, LINE = 20, 170, 210, 460, 19


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {style}>{escape(text)}</text>'


def _box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x}" y="{y - 11}" width="{width:.1f}" height="13" fill="{colour}"/>'


def _colour(name: str) -> str:
    if name.startswith("cubind"):
        return COLOURS["cubind"]
    return COLOURS["bare C" if name.startswith(("bare", "NVRTC")) else "other libraries"]


def _panel(row: dict[str, Any], x: int, y: int) -> Iterator[str]:
    yield _text(x, y, f"{row['title']} ({UNITS[row['unit']]})", 'font-weight="bold" font-size="13"')
    results = sorted(row["results"], key=lambda result: result["median"])
    for result in results:
        y += LINE
        width = max(1, BAR * result["median"] / results[-1]["median"])
        yield _text(x + LABEL - 8, y, result["name"], 'text-anchor="end"')
        yield _box(x + LABEL, y, width, _colour(result["name"]))
        yield _text(x + LABEL + width + 5, y, f"{result['median']:.{1 if row['unit'] == 'us' else 0}f}")


def draw(document: dict[str, Any], names: list[str]) -> str:
    rows = [
        {**row, "results": [result for result in row["results"] if result["median"]]}
        for row in document["rows"]
        if row["name"] in names
    ]
    parts = [_text(MARGIN, 26, f"{document['device']}: medians, and shorter is better", 'font-size="14"')]
    for index, (name, colour) in enumerate(COLOURS.items()):
        x = MARGIN + PANEL + LABEL + 80 * index
        parts += [_box(x, 26, 13, colour), _text(x + 18, 26, name)]
    y = 62
    for start in range(0, len(rows), 2):
        pair = rows[start : start + 2]
        for column, row in enumerate(pair):
            parts += _panel(row, MARGIN + column * PANEL, y)
        y += LINE * (max(len(row["results"]) for row in pair) + 2)
    size = f'width="{2 * (MARGIN + PANEL)}" height="{y - LINE}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("chart", type=Path)
    parser.add_argument("--rows", nargs="+", default=ROWS)
    options = parser.parse_args()
    options.chart.write_text(draw(json.loads(options.results.read_text()), options.rows), encoding="utf-8")
