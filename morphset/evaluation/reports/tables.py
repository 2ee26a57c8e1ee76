"""A table of results, and its forms as text, CSV and LaTeX."""

import itertools
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from morphset.evaluation.metrics.differences import Difference, title_of
from morphset.evaluation.metrics.intervals import Interval, Rate, percent
from morphset.manifests.inputs.tables import to_csv
from morphset.support.errors import MorphsetError, unknown

_ROWS_A_PAGE = 44
_LINE_POINTS = 505
"""The width of a table across both columns of a paper."""
_GAP_POINTS = 8
_CELL_POINTS = 185
_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: "{" + sign + "}" for sign in "[]*"},  # after a row's end they would be read as its options
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", '"': "''", "`": "{}`", "…": r"\dots{}"},
    **{"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "Æ": r"\AE{}", "ł": r"\l{}", "Ł": r"\L{}"},
}
_ACCENTS = {
    **{"\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u"},
    **{"\u0307": ".", "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0327": "c"},
}
"""Unicode's combining marks, and LaTeX's command for each."""


@dataclass(frozen=True)
class Change:
    """A difference in percent or in points, or a ratio."""

    value: float
    interval: Interval | None = None
    decimals: int = 0
    signed: bool = True

    def __str__(self) -> str:
        form = f"{'+' if self.signed else ''}z.{self.decimals}f"
        value, *bounds = (format(number, form) for number in (self.value, *(self.interval or ())))
        return f"{value} [{', '.join(bounds)}]" if bounds else value


Cell = str | int | Rate | Change | None
"""None is a figure that does not exist."""


@dataclass(frozen=True)
class ResultTable:
    name: str
    """Of its files."""
    caption: str
    header: list[str]
    rows: Sequence[Sequence[Cell]]
    keys: int = 1
    """How many columns on the left say what a row is about."""

    def text(self) -> list[list[str]]:
        """With the header first. Rates are in percent, as the caption says."""
        return [self.header, *([_text(cell) for cell in row] for row in self.rows)]

    def csv(self) -> str:
        return to_csv([["" if cell is None else cell for cell in line] for line in self._lines_of_numbers()])

    def records(self) -> list[dict[str, Any]]:
        """A dict for each row, with the columns of the CSV file. A figure that does not exist is None."""
        header, *lines = self._lines_of_numbers()
        return [dict(zip(header, line, strict=True)) for line in lines]

    def _lines_of_numbers(self) -> list[list[Any]]:
        """With the header first. A figure with an interval takes three columns, so that every cell is one number."""
        has_bounds = [any(_has_bounds(row[place]) for row in self.rows) for place in range(len(self.header))]
        header = []
        for title, bounded in zip(self.header, has_bounds, strict=True):
            header += [title, f"{title} low", f"{title} high"] if bounded else [title]
        lines: list[list[Any]] = [header]
        for row in self.rows:
            line: list[object] = []
            for cell, bounded in zip(row, has_bounds, strict=True):
                numbers = _numbers(cell)
                line += numbers if bounded else numbers[:1]
            lines.append(line)
        return lines

    def latex(self, label: str) -> str:
        """Needs only the booktabs package. What would not fit on a page is continued in further tables."""
        header, *rows = [[_shortened(cell) for cell in row] for row in self.text()]
        parts: list[str] = []
        for columns in self._column_runs([header, *rows]):
            for start in range(0, max(1, len(rows)), _ROWS_A_PAGE):
                page = [[row[place] for place in columns] for row in [header, *rows[start : start + _ROWS_A_PAGE]]]
                parts.append(self._latex_part(page, None if parts else label))
        return "\n".join(parts)

    def _column_runs(self, rows: list[list[str]]) -> Iterator[list[int]]:
        widths = [_GAP_POINTS + max(map(_width, column)) for column in zip(*rows, strict=True)]
        run = list(range(self.keys))
        for place in range(self.keys, len(widths)):
            if len(run) > self.keys and sum(widths[taken] for taken in run) + widths[place] > _LINE_POINTS:
                yield run
                run = list(range(self.keys))
            run.append(place)
        yield run

    def _latex_part(self, rows: list[list[str]], label: str | None) -> str:
        """Only the first part has the label."""
        caption = latex_text(self.caption if label else f"{self.caption} (continued)")
        lines = [r"\begin{table*}", r"\centering\footnotesize\setlength{\tabcolsep}{4pt}", rf"\caption{{{caption}}}"]
        if label:
            lines.append(rf"\label{{tab:{label}}}")
        lines += [rf"\begin{{tabular}}{{{'l' * self.keys}{'r' * (len(rows[0]) - self.keys)}}}", r"\toprule"]
        for number, row in enumerate(rows):
            starts_block = self.keys > 1 and number > 1 and row[0] != rows[number - 1][0] and self._has_blocks()
            if number == 1:
                lines.append(r"\midrule")
            elif starts_block:
                lines.append(r"\addlinespace")
            keys = [latex_text(cell) for cell in row[: self.keys]]
            figures = [latex_text(cell) if number == 0 else _latex_figure(cell) for cell in row[self.keys :]]
            lines.append(" & ".join(keys + figures) + r" \\")
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{table*}", ""]
        return "\n".join(lines)

    def _has_blocks(self) -> bool:
        """Whether rows with the same first cell stand together."""
        firsts = [row[0] for row in self.rows]
        changes = sum(one != other for one, other in itertools.pairwise(firsts))
        return changes + 1 == len(set(firsts)) < len(firsts)


def p_cell(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def records_of(tables: Iterable[ResultTable], name: str) -> list[dict[str, Any]]:
    by_name = {table.name: table for table in tables}
    if name not in by_name:
        raise MorphsetError(unknown("table", name, list(by_name)))
    return by_name[name].records()


def difference_table(what: str, differences: Sequence[Difference]) -> ResultTable:
    rows: list[list[Cell]] = []
    for one in differences:
        gap = Change(100 * one.gap, (100 * one.gap_interval[0], 100 * one.gap_interval[1]), decimals=1)
        ratio = None if one.ratio is None else Change(one.ratio, decimals=2, signed=False)
        visible = Change(100 * one.visible_gap, decimals=1, signed=False)
        verdict = "yes" if one.significant else "no"
        rows.append(
            [
                one.column,
                title_of(one.rate).removeprefix("the "),
                *one.groups,
                gap,
                ratio,
                p_cell(one.p),
                verdict,
                visible,
            ]
        )
    caption = (
        f"{what}. The gap, in points with its 95% interval, is that of the two groups that differ most clearly. "
        "The ratio is the worst group's rate over the whole's. The p-values count people, and are corrected for "
        "the number of tests. Gaps below the visible one are likely to be missed."
    )
    header = ["Column", "Rate", "Higher", "Lower", "Gap", "Ratio", "p", "Significant", "Visible gap"]
    return ResultTable("differences", caption, header, rows, keys=2)


def _text(cell: Cell) -> str:
    if cell is None or (isinstance(cell, Rate) and cell.needs):
        return "n/a"
    if isinstance(cell, Rate):
        return percent(cell.value) + cell.bracket
    return f"{cell:,}" if isinstance(cell, int) else str(cell)


def _has_bounds(cell: Cell) -> bool:
    return isinstance(cell, Rate) or (isinstance(cell, Change) and cell.interval is not None)


def _numbers(cell: Cell) -> list[object]:
    """The value, and its two bounds."""
    if cell is None or (isinstance(cell, Rate) and cell.needs):
        return [None, None, None]
    if isinstance(cell, str | int):
        return [cell, None, None]
    scale = 100 if isinstance(cell, Rate) else 1

    def number(figure: float) -> float:
        return round(scale * figure, 4) + 0.0  # adding 0 turns -0.0 into 0.0

    if cell.interval is None or (isinstance(cell, Rate) and cell.interval == (0, 1)):
        return [number(cell.value), None, None]
    return [number(figure) for figure in (cell.value, *cell.interval)]


def _width(text: str) -> float:
    """Roughly, in points of LaTeX's footnote size."""
    narrow = sum(letter in " .,[]" for letter in text)
    wide = sum(letter.isupper() or letter in "mw+-%&#<>…" for letter in text)
    return 4.3 * len(text) - 1.7 * narrow + 2.2 * wide + 40 * latex_text(text).count("(U+")


def _shortened(text: str) -> str:
    """A long name loses its middle."""
    short, half = text, min(len(text) // 2, 40)
    while _width(short) > _CELL_POINTS:
        half -= 1
        short = f"{text[:half]}…{text[-half:]}"
    return short


def _latex_figure(text: str) -> str:
    """A figure gets true minus signs, and keeps its brackets plain."""
    if text and set(text) <= set("0123456789+-.,[] ") and not text.startswith("["):
        return text.replace("-", "$-$")
    return latex_text(text)


def latex_text(text: str) -> str:
    """Any text as LaTeX that shows it and runs nothing. A letter that pdfLaTeX lacks is shown as its code point."""
    escaped = "".join(_latex_letter(letter) for letter in unicodedata.normalize("NFC", " ".join(text.split())))
    return escaped.replace("--", "-{}-").replace("--", "-{}-")


def _latex_letter(letter: str) -> str:
    if letter in _LATEX:
        return _LATEX[letter]
    if letter.isascii() and letter.isprintable():
        return letter
    decomposed = unicodedata.normalize("NFD", letter)
    base, accent = decomposed[0], decomposed[1:]
    if base.isascii() and base.isalpha() and accent in _ACCENTS:
        return f"\\{_ACCENTS[accent]}{{{base}}}"
    return f"(U+{ord(letter):04X})"
