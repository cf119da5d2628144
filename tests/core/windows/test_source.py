import numpy as np
import pytest

import prequent
from synthetic import daily, panel, registry_with, run_of, weekly_wave


def seen_by_a_model(frame, steps, **keys):
    """What a history model is given at each origin."""
    seen = []

    class Watcher(prequent.HistoryModel):
        def predict(self, state, histories):
            seen.extend(zip(histories, histories.tail(steps), strict=True))
            return np.zeros((len(histories), histories.task.horizon))

    prequent.backtest(run_of("watcher", 1, **keys), frame, registry=registry_with(watcher=Watcher))
    return seen


def test_a_gap_is_carried_while_open_and_interpolated_once_closed():
    frame = daily([1.0, 2, np.nan, np.nan, 8, 9])
    seen = seen_by_a_model(frame, 4, backtest={"test": 4}, data={"frequency": "D"})
    assert [tail.tolist() for _, tail in seen] == [
        [1, 1, 1, 2],
        [1, 1, 2, 2],
        [1, 2, 2, 2],
        [2, 4, 6, 8],
    ]
    assert seen[2][0].values.tolist() == [1, 2, 2, 2]
    assert np.isnan(seen[2][0].readings).tolist() == [False, False, True, True]
    assert [history.fresh for history, _ in seen] == [2, 1, 1, 1]


def test_a_past_column_takes_nothing_from_another_series_or_a_later_row():
    a, b = daily([1.0] * 5, x=[5.0] * 5), daily([2.0] * 5, x=[np.nan, np.nan, np.nan, 7, 9])
    data = {"series": "s", "past": ["x"]}
    seen = seen_by_a_model(panel(a=a, b=b), 1, backtest={"test": 2}, data=data)
    before, after = (history.past[:, 0] for history, _ in seen if history.series == "b")
    assert np.isnan(before).all()
    assert after.tolist() == [7, 7, 7, 7]


def test_training_targets_are_real_readings_that_end_at_the_fits_origin():
    seen = []

    class Watcher(prequent.WindowModel):
        def fit(self, examples, context):
            seen.append(examples.gather()[1])

        def predict(self, state, windows):
            return np.zeros((len(windows), 1))

    values = np.arange(20.0) ** 2
    values[[6, 7]] = np.nan
    forecaster = {"model": "watcher", "window": 2, "anchor": "none", "scale": False}
    run = run_of(forecaster, 1, backtest={"test": 8})
    prequent.backtest(run, daily(values), registry=registry_with(watcher=Watcher))
    assert seen[0].ravel().tolist() == [4, 9, 16, 25, 64, 81, 100, 121]


@pytest.mark.parametrize("anchor", ["last", "season", "none"])
def test_separate_components_have_targets_that_sum_to_the_series_own(anchor):
    seen = []

    class Watcher(prequent.WindowModel):
        def fit(self, examples, context):
            seen.append(examples.gather()[1])

        def predict(self, state, windows):
            return np.zeros((len(windows), 9))

    keys = {"model": "watcher", "decomposer": "emd", "anchor": anchor, "scale": False}
    for components in ("inputs", "separate"):
        run = run_of({**keys, "components": components}, 9)
        prequent.fit(run, daily(weekly_wave()), registry=registry_with(watcher=Watcher))
    assert len(seen) > 3
    assert sum(seen[1:]) == pytest.approx(seen[0])
