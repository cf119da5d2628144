import numpy as np
import pandas as pd
import pytest

from prequent import InputError
from prequent_report import figures
from prequent_report.drawing import number, thin


def trace(figure, name):
    return next(each for each in figure.data if each.name == name)


@pytest.mark.parametrize("name", sorted({*figures.__all__} - {"forecast", "confusion", "save"}))
def test_each_figure_is_valid_plotly_with_data_and_a_caption(case, name):
    run = "asking" if name in ("answers", "reliability") else "everything"
    figure = getattr(figures, name)(case(run)[0])
    assert figure.data
    assert figure.layout.meta["caption"].endswith(".")


@pytest.mark.parametrize(
    "name",
    [
        *("components", "cleaning", "confusion", "correlation", "decay", "losses", "trials"),
        *("answers", "coverage", "fan", "reliability"),
    ],
)
def test_a_figure_that_does_not_apply_says_what_it_needs(case, name):
    with pytest.raises(InputError, match="this figure needs"):
        getattr(figures, name)(case("plain")[0])


@pytest.mark.parametrize(
    ("name", "keys", "problem"),
    [
        ("backtest", {"step": 9}, "from 1 to 3"),
        ("history", {"series": "nile"}, "no series 'nile'"),
        ("error", {"metric": "mea"}, "'mae'"),
        ("coverage", {"by": "huor"}, "'hour'"),
        ("coverage", {"by": "hour"}, "a clock finer than days"),
        ("reliability", {"question": "low"}, "no question 'low'"),
        ("components", {"forecaster": "slt"}, "'stl'"),
    ],
)
def test_a_wrong_argument_is_refused_by_name(case, name, keys, problem):
    with pytest.raises(InputError, match=problem):
        getattr(figures, name)(case("everything")[0], **keys)


def test_backtest_lines_are_the_forecasts_of_that_step_and_series(case):
    result, _ = case("named")
    figure = figures.backtest(result, step=2, series="=1+1")
    rows = result.forecasts.query("forecaster == '007' and step == 2 and series == '=1+1'")
    np.testing.assert_array_equal(trace(figure, "007").x, rows["time"])
    np.testing.assert_array_equal(trace(figure, "007").y, rows["forecast"])
    np.testing.assert_array_equal(trace(figure, "actual").y, rows["actual"])


def test_a_zoned_forecast_is_drawn_in_local_time_inside_its_interval(case):
    result, forecast = case("everything")
    figure = figures.forecast(result, forecast)
    assert pd.Timestamp(trace(figure, result.best).x[0]) == pd.Timestamp("2024-08-28")
    assert figure.layout.xaxis.title.text == "Time (Asia/Tokyo)"
    outline = [*forecast["lo_80"], *forecast["hi_80"][::-1]]
    np.testing.assert_array_equal(trace(figure, "80% interval").y, outline)


def test_a_fan_pairs_opposite_quantiles_and_draws_the_others_as_lines(case):
    result, forecast, *_ = case("asking")
    tested = result.forecasts.query("forecaster == 'r' and step == 2")
    for figure, table in (
        (figures.forecast(result, forecast, "wave"), forecast),
        (figures.fan(result, 2, "wave", "r"), tested),
    ):
        rows = table.query("series == 'wave'")
        outline = [*rows["q0.25"], *rows["q0.75"][::-1]]
        np.testing.assert_array_equal(trace(figure, "q0.25 to q0.75").y, outline)
        np.testing.assert_array_equal(trace(figure, "q0.95").y, rows["q0.95"])
        assert trace(figure, "80% interval").fill == "toself"


@pytest.mark.parametrize("by", ["step", "hour"])
def test_coverage_is_the_share_held_at_each_step_or_local_hour(case, by):
    result = case("asking")[0]
    rows, figure = result.forecasts.query("forecaster == 'r'"), figures.coverage(result, by, "r")
    groups = rows["step"] if by == "step" else rows["time"].dt.hour
    for name, held in (
        ("80% interval", rows["actual"].between(rows["lo_80"], rows["hi_80"])),
        ("at or below q0.95", rows["actual"] <= rows["q0.95"]),
    ):
        shares = held.groupby(groups).mean()
        np.testing.assert_array_equal(trace(figure, name).x, shares.index)
        np.testing.assert_allclose(trace(figure, name).y, shares)


@pytest.mark.parametrize("name", ["asking", "direction"])
def test_reliability_groups_chances_beside_how_often_they_came_true(case, name):
    result = case(name)[0]
    table = result.forecasts.assign(forecast=lambda rows: rows.get("probability"))
    table = table if name == "direction" else result.answers.query("question == 'high_4'")
    rows = table.query("forecaster == 'r'").sort_values("forecast")
    (groups,) = figures.reliability(result, forecaster="r").data
    assert len(groups.x) > 2
    means = rows.groupby(np.arange(len(groups.x)).repeat(groups.customdata))
    np.testing.assert_allclose(groups.x, means["forecast"].mean())
    np.testing.assert_allclose(groups.y, means["actual"].mean())


def test_a_chance_is_drawn_at_its_origin_with_marks_where_it_came_true(case):
    result = case("asking")[0]
    rows = result.answers.query("forecaster == 'r' and question == 'high_4' and series == 'counts'")
    figure = figures.answers(result, "high_4", "counts", "r")
    np.testing.assert_array_equal(trace(figure, "r").y, rows["forecast"])
    came = rows.query("actual == 1")["origin"].dt.tz_localize(None)
    np.testing.assert_array_equal(trace(figure, "it happened").x, came)


def test_decay_is_drawn_without_its_metric(case):
    result, _ = case("everything")
    mae = result.scores.query("forecaster == 'stl' and step != 'all'")["value"].to_numpy()
    np.testing.assert_array_equal(trace(figures.error(result), "stl").y, mae)
    growth = 100 * (mae[1:] / mae[:-1] - 1)
    np.testing.assert_allclose(trace(figures.decay(result), "stl").y, growth)


def test_the_confusion_matrix_has_what_happened_in_its_rows(case):
    result, _ = case("direction")
    rows = result.forecasts.query("forecaster == 'seasonal_naive'")
    expected = pd.crosstab(rows["actual"], rows["forecast"])
    np.testing.assert_array_equal(figures.confusion(result, "seasonal_naive").data[0].z, expected)


def test_a_forecaster_keeps_its_colour_and_no_other_honest_one_has_it(case):
    result, _ = case("everything")
    colours = dict(zip(result.ranking, figures.ranking(result).data[0].marker.color, strict=False))
    assert len(set(colours.values())) == len(result.ranking)
    for draw in (figures.backtest, figures.error, figures.decay, figures.losses):
        assert trace(draw(result), "curved").line.color == colours["curved"]


def test_cleaning_marks_the_spike_and_the_gap(case):
    figure = figures.cleaning(case("everything")[0], "stl")
    assert 500 in trace(figure, "removed").y
    assert np.datetime64("2024-02-21") in trace(figure, "filled in").x
    assert trace(figure, "cleaned").y.max() < 30


def test_held_out_losses_skip_epochs_without_one(case):
    assert list(figures.losses(case("everything")[0], held_out=True).data[0].y) == [2, 1]


def test_the_best_trial_so_far_ends_at_the_lowest(case):
    result, _ = case("everything")
    best = trace(figures.trials(result), "best so far").y
    assert (best[0], best[-1]) == (result.trials[0].value, min(t.value for t in result.trials))


def test_a_million_rows_are_thinned_to_a_line_that_keeps_their_spikes(case):
    (line,) = figures.history(case("million")[0]).data
    assert len(line.x) <= 2002
    assert (line.x[line.y.argmax()], line.x[line.y.argmin()]) == (123_456, 987_654)


def test_thinning_keeps_a_long_gap_and_bridges_a_short_one():
    values = np.arange(1001.0)
    values[300:500] = values[705] = np.nan
    kept = thin(values, 100)
    gaps = kept[np.isnan(values[kept])]
    assert 300 <= gaps.min() <= gaps.max() < 500


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (0.5, "0.5000"),
        (9.5e-5, "0.00009500"),
        (999.96, "1,000"),
        (12345.6, "12,346"),
        (np.nan, "n/a"),
    ],
)
def test_numbers_keep_four_digits_or_their_whole_part(value, shown):
    assert number(value) == shown


def test_scores_far_apart_are_ranked_on_a_log_scale(case):
    assert figures.ranking(case("present")[0]).layout.xaxis.type == "log"
    assert figures.ranking(case("plain")[0]).data[0].type == "bar"


def test_contributions_are_shares_with_none_for_a_constant_column(case):
    figure = figures.contributions(case("present")[0])
    assert figure.layout.yaxis.ticktext == ("x", "flat")
    assert list(figure.data[0].x) == pytest.approx([100, 0])
