"""Text whose columns are set apart by spaces."""

import re

_FIELD = re.compile(r"\S+")
_CLOCK = r"(?<=\d) \d\d?:\d\d"
_STAMP = re.compile(rf"\S+(?:{_CLOCK}\S*)?")
_PHRASE = re.compile(r"\S+(?: \S+)*")


def fields(line: str, phrases: bool = False) -> list[re.Match[str]]:
    """With `phrases`, a single space does not end a field. A leading # is no field."""
    return list((_PHRASE if phrases else _FIELD).finditer(re.sub("^#", " ", line.expandtabs())))


def with_tabs(lines: list[str], top: int, phrases: bool) -> bytes:
    """From the header on. In a row with more or fewer fields, each goes under the nearest name."""
    names = fields(lines[top], phrases)
    rows = ["\t".join(name[0] for name in names)]
    # A date and its time of day are one field, unless the header has a name for each.
    timed = [line.split() for line in lines[top + 1 : top + 50] if re.search(_CLOCK, line)]
    pattern = _STAMP if max(map(len, timed), default=0) > len(names) else _FIELD
    for line in lines[top + 1 :]:
        cells = pattern.findall(line)
        if len(cells) != len(names):
            cells = [""] * len(names)
            for field in pattern.finditer(line.expandtabs()):
                apart = [max(n.start(), field.start()) - min(n.end(), field.end()) for n in names]
                cells[apart.index(min(apart))] += f" {field[0]}"
        rows.append("\t".join(cells))
    return ("\n" * top + "\n".join(rows)).encode()
