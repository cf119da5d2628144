"""The notes of many partitions as those of one table."""

import ast
import re
from collections.abc import Collection, Iterable

from prequent import listing

_NUMBER = r"\d{1,3}(?:,\d{3})*"
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_COUNT = re.compile(
    rf"{_QUOTED}|(?:^|(?<=: )|(?<= at )|(?<= into )|(?<= beside )|(?<=those, ))"
    rf"(?P<count>{_NUMBER})(?:(?P<of> of {_NUMBER})|(?=[.,] |\.$| rows| steps| readings| give))"
)
"""How notes write a count of rows or steps, which may be `of` all steps. Names are passed over."""
_LIST = re.compile(rf"(?:(?<=: )|(?<= saw ))({_QUOTED}(?:, {_QUOTED})*)(?: and ({_NUMBER}) more)?")
_DATE = r"\d{4}-\d\d-\d\d[^,.a]*(?<! )"
_DATES = re.compile(rf"(?<=left out: )({_DATE}(?:, {_DATE})*)( and more)?")
_MARK = re.compile(r"""^(['"])(.+?)=.*(?=\1 is blank beside)""")
"""One of the 0/1 columns of a column of text, which are all blank in the same rows."""
_EXAMPLE = re.compile(r"^.*, row \d+ \(from 0\): |(, from |: \S* ?\S* holds | starts after ).*")


def is_tally(note: str) -> bool:
    """Whether it counts or lists something."""
    return bool(_LIST.search(note) or _DATES.search(note) or _counts(note))


def merged_notes(reports: Iterable[list[str]], columns: Collection[str], steps: int) -> list[str]:
    """One of each kind, with the first's example, but the counts and the names of all."""

    def kind(note: str) -> str:
        note = _EXAMPLE.sub("", _DATES.sub("", _LIST.sub("", note)))
        note = re.sub(_QUOTED, lambda name: name[0] * (ast.literal_eval(name[0]) in columns), note)
        return re.sub(rf"({_QUOTED})|\(.*?\)|[\d,]", r"\1", note)

    def unmarked(found: re.Match[str]) -> str:
        return found[1] + found[2] if found[2] in columns else found[0]

    kinds: dict[str, list[str]] = {}
    for notes in reports:
        for note in dict.fromkeys(_MARK.sub(unmarked, each) for each in notes):
            kinds.setdefault(kind(note), []).append(note)
    return [
        _with_dates(_with_names(_with_counts(alike, steps), alike), alike)
        for alike in kinds.values()
    ]


def _counts(note: str) -> list[int]:
    return [int(each["count"].replace(",", "")) for each in _COUNT.finditer(note) if each["count"]]


def _with_counts(alike: list[str], steps: int) -> str:
    counts = list(map(_counts, alike))
    fullest = max(range(len(alike)), key=lambda at: len(counts[at]))
    places = iter(range(len(counts[fullest])))

    def total(found: re.Match[str]) -> str:
        if not found["count"]:
            return found[0]
        place = next(places)
        count = sum(own[place] for own in counts if place < len(own))
        return f"{count:,} of {steps:,}" if found["of"] else f"{count:,}"

    return _COUNT.sub(total, alike[fullest])


def _with_names(note: str, alike: list[str]) -> str:
    lists = [found for each in alike if (found := _LIST.search(each))]
    if len(lists) < 2 or not (own := _LIST.search(note)):
        return note
    names = sorted({name for each in lists for name in ast.literal_eval(f"[{each[1]}]")})
    more = [int((each[2] or "0").replace(",", "")) for each in lists]
    # Series stand in one partition only, but other texts may stand in all.
    unnamed = sum(more) if "series" in note[: own.start()].lower() else max(more)
    return note[: own.start()] + listing([*names, *[""] * unnamed]) + note[own.end() :]


def _with_dates(note: str, alike: list[str]) -> str:
    lists = [found for each in alike if (found := _DATES.search(each))]
    dates = sorted({date for each in lists for date in each[1].split(", ")})
    more = len(dates) > 5 or any(each[2] for each in lists)
    return _DATES.sub(", ".join(dates[:5]) + " and more" * more, note)
