"""The tables that go beyond the ranking: what a grid varies, and the further tests."""

import numpy as np

from prequent import listing
from prequent_report.drawing import number
from prequent_report.tables import Row, Table, chance, percent
from prequent_report.view import MARK, View, metric_title
from prequent_verify import Verdict

_STEPS = 12


def grids(view: View, verdict: Verdict) -> list[Table]:
    title, tables = metric_title(view.result.metric_name), []
    for (grid, key), table in verdict.effects.groupby(["grid", "key"], sort=False):
        rows, firsts = [], dict[bool, str]()
        for each in table.to_dict("records"):
            first = firsts.setdefault(each["lookahead"] and key != "lookahead", each["setting"])
            value = number(each["value"])
            value += "" if np.isnan(each["spread"]) else f" ± {number(each['spread'], 2)}"
            change = "n/a" if np.isnan(each["change"]) else f"{each['change']:+.1%}"
            against = [change, f"{each['better']:,} of {each['pairs']:,}"]
            cells = [value, *(["", ""] if each["setting"] == first else against)]
            rows.append(Row(each["setting"] + f" ({MARK})" * each["lookahead"], cells))
        caption = (
            f"{key} in {grid}: the mean {title} of the forecasters with each setting "
            f"({view.result.metric.better} is better). A setting is set against the first, in "
            "pairs of forecasters that differ in nothing else."
        )
        if len(firsts) > 1:
            caption += " Those that look ahead are set against their own first."
        tables.append(Table(caption, [str(key), title, "Change", "Better in"], rows))
    return tables


def confidence(verdict: Verdict) -> str | None:
    table = verdict.confidence_set
    if table["p_value"].isna().any() or len(table) < 2:
        return None
    kept = table.loc[table["in_set"], "forecaster"]
    return (
        f"The model confidence set holds {listing(kept)}: {len(kept):,} of the {len(table):,} "
        "that are ranked. The truly best one is in it, with 90% confidence."
    )


def direction(verdict: Verdict) -> Table | None:
    if (table := verdict.direction_tests).empty:
        return None
    steps, rows = table["step"].unique()[:_STEPS], []
    for name, own in table[table["step"].isin(steps)].groupby("forecaster", sort=False):
        figures = own[["accuracy", "expected", "p_value"]].to_numpy(float)
        cells = [f"{percent(hit)} against {percent(e)}\np: {chance(p)}" for hit, e, p in figures]
        rows.append(Row(str(name), cells))
    caption = (
        "The Pesaran-Timmermann test: accuracy against that of guessing “up” as often, at random. "
        "A p-value under 0.05 means that the forecasts know something about the direction."
    )
    return Table(caption, ["Forecaster", *(f"Step {each}" for each in steps)], rows, True)
