"""The holidays of a country, a part of one, or an exchange."""

from dataclasses import dataclass

import numpy as np

from prequent import InputError, Ints, Mask, Reader, suggest

_KEY = ("data", "holidays")


@dataclass(frozen=True)
class Calendar:
    """A calendar of the `holidays` library, which is slow to import and so waits to be needed."""

    name: str
    code: str
    subdivision: str | None
    exchange: bool
    years: range
    """Those that the library knows."""

    def holds(self, days: Ints) -> Mask:
        """Whether each day since 1970 is a holiday."""
        import holidays

        entity = holidays.financial_holidays if self.exchange else holidays.country_holidays
        first, last = years_of(np.array([days.min(), days.max()])).tolist()
        listed = entity(self.code, subdiv=self.subdivision, years=range(first, last + 1))
        return np.isin(days, np.array(list(listed), "datetime64[D]").view(np.int64))


def years_of(days: Ints) -> Ints:
    return days.view("datetime64[D]").astype("datetime64[Y]").view(np.int64) + 1970


def named_calendar(name: str) -> Calendar:
    """The calendar for `DE`, `Germany`, `AU-VIC` or `NYSE`, whatever the letter case."""
    import holidays
    from holidays.registry import COUNTRIES, FINANCIAL

    countries, exchanges = (
        {alias: code for title, code, *rest in entities.values() for alias in (code, *rest, title)}
        for entities in (COUNTRIES, FINANCIAL)
    )
    # Some exchanges share an entry, and each has a calendar under its own code.
    exchanges |= {alias: alias for alias in exchanges if alias.isupper()}
    whole, dash, part = name.partition("-")
    code = _looked_up(whole, countries | exchanges, "There is no calendar of holidays for")
    exchange = code in exchanges
    entity = (holidays.financial_holidays if exchange else holidays.country_holidays)(code)
    parts = {each: each for each in entity.subdivisions} | entity.subdivisions_aliases
    subdivision = _looked_up(part, parts, f"{code} has no subdivision") if dash else None
    years = range(entity.start_year, entity.end_year + 1)
    return Calendar(name, code, subdivision, exchange, years)


def _looked_up(name: str, codes: dict[str, str], problem: str) -> str:
    for alias, code in codes.items():
        if Reader.fold(alias) == Reader.fold(name):
            return code
    raise InputError(f"{problem} {name!r}. {suggest(name, codes)}", _KEY)
