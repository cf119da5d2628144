import dataclasses
import html
import re

import numpy as np
import pandas as pd
import pytest

from prequent import InputError, PluginError, Result, Run, backtest
from prequent_report import figures, render
from prequent_verify import judge

pytestmark = pytest.mark.lowest

START = ["Ranking", "Forecast", "Forecasts against actuals"]
INPUTS, NOTES = "What each input contributes", "Filled, removed or inferred"


def markup(page):
    """The page without its scripts and styles."""
    return re.sub(r"<(script|style)\b.*?</\1>", "", page, flags=re.DOTALL)


def words(fragment):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", fragment)).split())


def titles(page):
    return re.findall(r"<h2>(.*?)</h2>", markup(page))


def rows(page, table):
    body = re.findall(r"<tbody>(.*?)</tbody>", markup(page), flags=re.DOTALL)[table]
    return [words(row) for row in body.split("</tr>")[:-1]]


@pytest.mark.parametrize(
    ("name", "rest"),
    [
        (
            "everything",
            [
                "How the intervals held",
                *("Error by step", "Components", "Cleaning", "The data", "Loss curves", "Tuning"),
                *(INPUTS, NOTES, "Beside the published study"),
            ],
        ),
        ("plain", ["The data", NOTES]),
        (
            "direction",
            [
                "How the chances held",
                "Error by step",
                "The data",
                "Skill in direction",
                "Confusion matrix",
                INPUTS,
                NOTES,
            ],
        ),
        ("present", ["The data", INPUTS, NOTES]),
    ],
)
def test_a_run_gets_the_sections_that_apply_in_order(case, name, rest):
    assert titles(render(*case(name))) == [*START, *rest]


def test_without_a_forecast_its_section_is_left_out(case):
    assert "Forecast" not in titles(render(case("plain")[0]))


def test_a_given_verdict_is_the_heading(case):
    result, _ = case("plain")
    verdict = dataclasses.replace(judge(result), sentence="It is so.", notes=["Mind the gap."])
    page = markup(render(result, verdict=verdict))
    assert re.search(r"<h1[^>]*>It is so\.</h1>", page)
    assert "Mind the gap." in page


def test_a_forecaster_that_looks_ahead_is_marked_and_has_no_rank(case):
    result, forecast = case("everything")
    page = render(result, forecast)
    *ranked, last = rows(page, 0)
    assert [row.split()[:2] for row in ranked] == [
        [str(rank), name] for rank, name in enumerate(result.ranking, 1)
    ]
    assert last.startswith("stl-lookahead looks ahead")
    assert not re.search(r"stl-lookahead(?! \(?looks ahead)", words(markup(page)))
    charts = "".join(re.findall(r'application/json".*?</script>', page[: page.index("</main>")]))
    assert "stl-lookahead" in charts
    assert not re.search(r"stl-lookahead(?! \(looks ahead)", charts)


def test_a_failed_forecaster_is_named_with_its_reason(case):
    page = words(markup(render(*case("everything"))))
    assert re.search(r"broken did not finish.*out of <b>luck</b>", page)


def test_a_recipe_shows_its_figures_beside_the_runs(case):
    result, _ = case("everything")
    page = render(result)
    scores = result.scores.set_index(["forecaster", "step"])["value"]
    (row,) = rows(page, -1)
    ours = [scores[name, 2] for name in ("stl-lookahead", "stl", "seasonal_naive")]
    assert row.startswith("stl MAE, step 2")
    assert list(map(float, row.split()[-4:])) == pytest.approx([0.125, *ours], rel=1e-3)
    assert "Doe & Roe (2020) Their data differs." in words(markup(page))


def test_statistics_match_pandas(case):
    result, _ = case("everything")
    row = next(row for row in rows(render(result), 2) if row.startswith("y target"))
    count, *rest = result.table["y"].describe()
    assert list(map(float, row.split()[2:])) == pytest.approx([count, 3, *rest], rel=1e-3)


def test_a_forecaster_that_cannot_be_explained_costs_only_its_figures(case, monkeypatch):
    def refuse(self, name):
        raise PluginError("It broke.")

    monkeypatch.setattr(Result, "explain", refuse)
    page = render(*case("present"))
    assert titles(page) == [*START, "The data", NOTES]
    assert "could not look inside it. It broke." in page


@pytest.mark.parametrize(
    ("name", "said"), [("thousand", "8 of the 1,000 series"), ("million", "lines are thinned")]
)
def test_a_large_run_gives_a_small_page_that_says_what_it_leaves_out(case, monkeypatch, name, said):
    monkeypatch.delattr(Result, "forecast_chunks")
    page = render(*case(name))
    assert len(page.encode()) < 10_000_000
    assert said in markup(page)


def test_undefined_scores_are_said_to_be_so_and_get_no_empty_figure(case):
    page = render(*case("constant"))
    assert rows(page, 0)[0] == "1 naive baseline: the last value n/a"
    drawn = [part for part in markup(page).split("<section")[1:] if "<figure" in part]
    assert titles("".join(drawn)) == ["Forecast", "Forecasts against actuals", "The data"]


def test_a_yardstick_is_marked_and_so_is_the_forecaster_that_makes_the_forecast(case):
    result, forecast = case("noise")
    first, second, *_ = rows(render(result, forecast), 0)
    assert first.startswith("1 constant yardstick: ")
    assert second.startswith(f"2 {forecast['forecaster'].iloc[0]} baseline: ")
    assert "makes the forecast" in second


def test_where_naive_stood_in_the_ranking_and_the_forecast_say_so(case):
    page = render(*case("stood_in"))
    assert "naive stood in for 50% of the forecasts, in 1 of 2 series" in rows(page, 3)[0]
    assert "for 1 of 2 series, so the naive forecast stands in: 'high'." in words(markup(page))
    assert [row.split()[0] for row in rows(page, 4) if "naive stood in" in row] == ["high"] * 2


def test_live_answers_stand_beside_how_they_fared(case):
    result, forecast, _, answers = case("asking")
    page, tested = render(result, forecast, answers=answers), result.answers
    tested = tested[tested["forecaster"].eq(result.best) & tested["series"].eq("counts")]
    total, chance = (tested[tested["question"] == each.name] for each in result.task.questions)
    now, likely = answers.query("series == 'counts'").to_dict("records")
    held = total["actual"].between(total["lo_80"], total["hi_80"]).mean()
    stocked = (total["actual"] <= total["q0.95"]).mean()
    row = rows(page, 5)[0]
    assert f"{now['lo_80']:g} to {now['hi_80']:g} held {held:.1%}" in row
    assert row.endswith(f"{now['q0.95']:g} held {stocked:.1%}")
    _, said, _, happened, score, _ = rows(page, 6)[0].split()
    assert (said, happened) == (f"{likely['forecast']:.1%}", f"{chance['actual'].mean():.1%}")
    brier = ((chance["forecast"] - chance["actual"]) ** 2).mean()
    assert float(score) == pytest.approx(brier, rel=1e-2)
    assert "Brier (high_4)" in words(markup(page))
    assert "<script>alert" not in page


def test_a_backtest_alone_shows_how_its_answers_fared(case):
    page = render(case("asking")[0])
    assert "Chance now" not in page
    assert re.match(r"counts off by [\d.]+( held [\d.]+%){4}$", rows(page, 4)[0])


def test_a_direction_is_listed_with_its_probability(case):
    result, forecast = case("direction")
    listed = [row.split()[-1] for row in rows(render(result, forecast), 1)]
    assert listed == [f"{each:.1%}" for each in forecast["probability"]]


def test_a_panel_opens_on_its_levels_and_its_largest_misses(case):
    result, forecast = case("shops")
    page = render(result, forecast)
    assert titles(page)[:4] == ["Accuracy and bias", "Largest misses", "Find a series", "Ranking"]
    tested = result.forecasts.query("forecaster == @result.best")
    tested = tested.assign(over=tested["forecast"] - tested["actual"])
    parts, shops = tested.query("item != '*'"), tested.query("item == '*' and shop != '*'")
    levels = {"total 1": tested.query("shop == '*'"), "shop 2": shops, "shop/item 12": parts}
    for row, (name, own) in zip(rows(page, 0), levels.items(), strict=True):
        wape, bias = own["over"].abs().sum(), own["over"].sum()
        whole = own["actual"].sum()
        assert row.startswith(f"{name} {wape / whole:.1%} {bias / whole:+.1%}")
    misses = parts["over"].abs().groupby(parts["series"]).sum().nlargest(10)
    shares = misses / parts["over"].abs().sum()
    listed = [(row.split()[0], row.split()[-1]) for row in rows(page, 1)]
    assert listed == [(name, f"{share:.1%}") for name, share in shares.items()]
    options = re.findall(r"<option>(.*?)</option>", page)
    assert list(map(html.unescape, options[:3])) == ["*/*", *misses.index[:2]]
    assert "<script>alert" not in page


def test_the_search_adds_few_bytes_for_each_series():
    def size(count):
        names = np.char.add("FOODS_3_CA_", np.arange(count).astype(str)).repeat(50)
        values = np.random.default_rng(0).gamma(2, 10, len(names))
        frame = pd.DataFrame({"s": names, "t": np.tile(np.arange(50), count), "y": values})
        data = {"time": "t", "series": "s", "target": "y"}
        return len(render(backtest(Run(data=data, horizon=5, forecasters={}), frame)))

    assert 0 < size(1020) - size(20) < 1000 * 80


def test_a_gap_an_issue_time_and_features_are_named(case):
    result = case("scheduled")[0]
    page = render(result)
    said = words(markup(page))
    assert "15 to 18 steps ahead Issue time 10:00" in said
    assert "Forecaster Step 15 Step 16 Step 17 Step 18" in said
    assert "the total of the next 2 steps after the gap of 14" in said
    assert "ridge, with lags + spline + calendar, trained on the last 500 steps" in said
    assert list(figures.error(result).data[0].x) == [15, 16, 17, 18]
    inputs = figures.contributions(result, "r").layout.yaxis.ticktext
    assert {"lag 35", "spline of x", "weekday"} <= set(inputs)


def test_each_target_has_a_part_of_one_page_as_it_would_alone(case):
    result, forecast = case("two_targets")
    page = render(result, forecast)
    parts = re.split(r'<header id="target-\d-verdict">', page)[1:]
    for part, (target, own) in zip(parts, result.by_target.items(), strict=True):
        alone = render(own, forecast[forecast["target"] == target].drop(columns="target"))
        assert judge(own).sentence in words(markup(part))
        assert [rows(part, n) for n in (0, 1)] == [rows(alone, n) for n in (0, 1)]
    ids = re.findall(r' id="(.*?)"', markup(page))
    assert sorted(ids) == sorted({*re.findall(r'href="#(.*?)"', markup(page))})
    assert "<script>alert" not in page
    with pytest.raises(InputError, match="by_target"):
        figures.ranking(result)


def test_of_many_targets_the_later_ones_get_tables_alone():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 7)), columns=list("abcdefg"))
    page = render(backtest(Run(data={"target": list(frame)}, horizon=1, forecasters={}), frame))
    parts = markup(page).split('<header id="target-')[1:]
    assert ["<figure" in each for each in parts] == [True] * 6 + [False]
    assert any("naive" in row for row in rows(parts[-1], 0))
