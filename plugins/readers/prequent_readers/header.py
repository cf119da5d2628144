"""Finding the header among the first rows of a table."""

from collections.abc import Sequence

from prequent import Reader

DEPTH = 500
"""How many rows are searched."""

Rows = Sequence[Sequence[object]]


def likeness(row: Sequence[object], columns: Sequence[str]) -> tuple[int, int]:
    """How much a row looks like the header: the wanted names in it, then the words in it."""
    cells = {Reader.fold(cell) for cell in row}
    return sum(Reader.fold(name) in cells for name in columns), sum(map(_is_word, row))


def header_row(rows: Rows, columns: Sequence[str]) -> int:
    """The position of the first row that looks most like the header."""
    return max(range(min(len(rows), DEPTH)), key=lambda row: likeness(rows[row], columns))


def header_names(rows: Rows, columns: Sequence[str]) -> list[str]:
    """The names in `rows[0]`. A header may go on for two more rows, which can hold a wanted one."""
    names = [_text(cell) for cell in rows[0]]
    wanted = set(map(Reader.fold, columns))
    for row in rows[1:3]:
        for position, cell in enumerate(row[: len(names)]):
            lacking = wanted - set(map(Reader.fold, names))
            if Reader.fold(cell) in lacking and Reader.fold(names[position]) not in wanted:
                names[position] = _text(cell)
    return [name or f"column {position + 1}" for position, name in enumerate(names)]


def _is_word(cell: object) -> bool:
    return isinstance(cell, str) and cell.lstrip()[:1].isalpha()


def _text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()
