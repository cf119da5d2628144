import numpy as np
import pandas as pd
import pytest

import prequent

xgboost = pytest.importorskip("xgboost")
pytestmark = [pytest.mark.lowest, pytest.mark.newest, pytest.mark.filterwarnings("error")]


def test_a_ramp_is_continued(tried):
    outcome = tried("xgboost", np.arange(1.0, 111), horizon=10, test=10)
    np.testing.assert_allclose(outcome.forecast[0], np.arange(101, 111))


@pytest.mark.parametrize("method", ["hist", "exact"])
def test_a_season_is_learned_at_every_step(tried, waves, method):
    model = {"name": "xgboost", "n_estimators": 20, "tree_method": method}
    outcome = tried(model, waves, horizon=3, season=12)
    assert outcome.mae < 0.3 * outcome.naive_mae


def test_a_gamma_that_allows_no_split_leaves_one_change_for_all_origins(tried, waves):
    outcome = tried({"name": "xgboost", "gamma": 1e6, "n_estimators": 3}, waves)
    assert np.ptp(outcome.forecast[:, 0] - waves[-21:-1]) < 1e-6


def test_subsampling_follows_the_seed(tried, waves):
    model = {"name": "xgboost", "subsample": 0.5, "n_estimators": 5}
    first, again, other = (tried(model, waves, seed=seed).forecast for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_flag_too_rare_for_the_sample_that_places_the_bins_is_still_learned(tried):
    rows = 70_000
    flags = {f"flag{k}": np.isin(np.arange(rows), [1000 * k, rows - k]) * 1.0 for k in range(1, 5)}
    frame = pd.DataFrame({"y": 100 * sum(flags.values()), **flags})
    model = {"name": "xgboost", "n_estimators": 2, "learning_rate": 1, "reg_lambda": 0}
    outcome = tried(
        model, frame, data={"known": list(flags)}, forecaster={"window": 1, "anchor": "none"}
    )
    assert outcome.actual[-4:] == pytest.approx(100)
    assert outcome.mae < 0.01


@pytest.mark.parametrize(
    ("series", "options", "coarse"), [(2, {}, True), (2, {"max_bin": 256}, False), (1, {}, False)]
)
def test_only_the_window_of_a_large_pooled_fit_has_few_bins(
    tried, monkeypatch, series, options, coarse
):
    counts = []

    class Counted(xgboost.QuantileDMatrix):
        def __init__(self, *data, **keys):
            super().__init__(*data, **keys)
            counts.append(np.diff(self.get_quantile_cut()[0].astype(int)) - 1)

    monkeypatch.setattr(xgboost, "QuantileDMatrix", Counted)
    steps = np.arange(66_000)
    y, x = np.random.default_rng(0).normal(size=(2, len(steps)))
    frame = pd.DataFrame({"s": steps % series, "t": steps // series, "y": y, "x": x})
    model = {"name": "xgboost", "n_estimators": 1, **options}
    keys = {"window": 1, "anchor": "none"}
    tried(model, frame, data={"series": "s", "known": ["x"]}, forecaster=keys)
    assert counts[-1] == pytest.approx([64, 64, 256] if coarse else [256] * 3, abs=2)


def test_direction_is_classified(tried):
    assert tried("xgboost", np.tile([1.0, 2, 3, 2], 40), predict="direction").mae == 0


def test_a_training_span_that_only_rises_gives_rises(tried):
    assert tried("xgboost", np.arange(80.0), predict="direction").forecast.all()


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [("max_dept", 3, "max_depth"), ("subsample", 2, "1"), ("device", "tpu", "cuda")],
)
def test_a_bad_option_is_refused_by_name(option, value, words):
    with pytest.raises(prequent.InputError, match=words) as caught:
        prequent.Registry().build(prequent.Model, {"name": "xgboost", option: value})
    assert caught.value.key == (option,)
