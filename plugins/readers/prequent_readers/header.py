"""Finding the header among the first rows of a table."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from prequent import Reader

DEPTH = 500
"""How many rows are searched."""

Row = Sequence[object]
Rows = Sequence[Row]


def likeness(row: Row, columns: Sequence[str]) -> tuple[int, int]:
    """How much a row looks like the header: the wanted names in it, then the words in it."""
    cells = {Reader.fold(_text(cell)) for cell in row}
    return sum(map(cells.__contains__, _folded(*columns))), sum(map(_is_word, row))


def header_row(rows: Rows, columns: Sequence[str]) -> int:
    """The first row that looks most like the header; with no name to go by, the first full one."""
    rows = rows[:DEPTH]
    best = max(range(len(rows)), key=lambda row: likeness(rows[row], columns))
    if likeness(rows[best], columns)[0]:
        return best
    widths = [max((at + 1 for at, c in enumerate(row) if _text(c)), default=0) for row in rows]
    usual = max(Counter(filter(None, widths)).items(), key=lambda each: each[::-1], default=(0,))[0]
    return next(row for row, width in enumerate(widths) if width >= usual)


def is_data(row: Row, columns: Sequence[str]) -> bool:
    """Whether the table has no header: columns are asked for by position, and hold figures."""
    places = [
        int(n[6:]) - 1 for n in map(Reader.fold, columns) if re.fullmatch(r"column[1-9]\d*", n)
    ]
    cells = [row[at] for at in places if at < len(row) and _text(row[at])]
    return not likeness(row, columns)[0] and any(not _is_word(cell) for cell in cells)


def header_names(rows: Rows, columns: Sequence[str]) -> list[str]:
    """The names in `rows[0]`. A header may go on for two more rows, which can hold a wanted one."""
    names = [""] * len(rows[0]) if is_data(rows[0], columns) else list(map(_text, rows[0]))
    wanted = set(map(Reader.fold, columns))
    for row in rows[1:3]:
        lacking = wanted - set(map(Reader.fold, names))
        for position, cell in enumerate(row[: len(names)]):
            if Reader.fold(cell) in lacking and Reader.fold(names[position]) not in wanted:
                names[position] = _text(cell)
                lacking.remove(Reader.fold(cell))
    return [name or f"column {position + 1}" for position, name in enumerate(names)]


def titles(rows: Rows) -> tuple[str, ...]:
    return tuple({_text(cell): None for row in rows for cell in row[:20]})


def positional_advice(names: Sequence[str]) -> tuple[str, ...]:
    if 2 * sum(map(_is_word, names)) > len(names):
        return ()
    return ("If there is no header, ask for a column by its place, as 'column 2'. ",)


@lru_cache(4)
def _folded(*columns: str) -> tuple[str, ...]:
    return tuple(map(Reader.fold, columns))


def _is_word(cell: object) -> bool:
    return isinstance(cell, str) and cell.lstrip()[:1].isalpha()


def _text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()
