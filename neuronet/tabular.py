"""Tables that print as text, show as HTML in a notebook, or are saved as CSV. Names in them stay text in each."""

import codecs
import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from itertools import chain
from numbers import Integral, Real
from typing import BinaryIO

MOST_ROWS = 12  # of a table that would otherwise grow with the data
# What a spreadsheet would work out, unless it is only a signed number.
_FORMULA = re.compile(r"(?![+-][0-9.]+([eE][+-]?[0-9]+)?\Z)(\s*[=+@-]|[\t\r\n])")


def printable(text: str) -> str:
    """A file name may hold line breaks, terminal codes, or bytes that are not text."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, Integral):
        return f"{int(value):,}"
    return f"{float(value):,.6g}" if isinstance(value, Real) else printable(str(value))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def left_out(count: int) -> str:
    """The note under a table that shows the first `MOST_ROWS` of `count` rows."""
    return f"and {count - MOST_ROWS:,} more" if count > MOST_ROWS else ""


def write_csv(file: BinaryIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """UTF-8, with numbers in full and None as an empty cell. Text like a formula gets an apostrophe before it."""
    writer = csv.writer(codecs.getwriter("utf-8")(file, "backslashreplace"))
    for row in chain([header], rows):
        writer.writerow(f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value for value in row)


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    note: str = ""

    def _cells(self) -> tuple[list[list[str]], list[bool]]:
        """The header and rows as text, and for each column whether it holds numbers, which go to the right."""
        lines = [list(map(cell, row)) for row in ([self.header] if self.header else []) + list(self.rows)]
        numeric = [any(isinstance(value, Real) for value in column) for column in zip(*self.rows, strict=True)]
        return lines if self.rows else [], numeric

    def text(self) -> str:
        lines, numeric = self._cells()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        layout = "  ".join(f"{{:{'<>'[right]}{width}}}" for width, right in zip(widths, numeric, strict=True))
        return "\n".join(
            filter(None, [cell(self.title), *(layout.format(*line).rstrip() for line in lines), self.note])
        )

    def html(self) -> str:
        lines, numeric = self._cells()

        def row(line: list[str], tag: str) -> str:
            sides = ("right" if right else "left" for right in numeric)
            cells = (f'<{tag} style="text-align:{s}">{escape(x)}</{tag}>' for x, s in zip(line, sides, strict=True))
            return f"<tr>{''.join(cells)}</tr>"

        rows = "".join(row(line, "th" if self.header and not k else "td") for k, line in enumerate(lines))
        title = self.title and f"<p><strong>{escape(cell(self.title))}</strong></p>"
        body, note = rows and f"<table>{rows}</table>", self.note and f"<p>{escape(self.note)}</p>"
        # These classes keep a notebook from reading $x_1$ as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{title}{body}{note}</div>'


class Tabular:
    """An object that `print` and notebooks show as its tables."""

    def _tables(self) -> Sequence[Table]:
        raise NotImplementedError

    def __str__(self) -> str:
        return "\n\n".join(table.text() for table in self._tables())

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self._tables())
