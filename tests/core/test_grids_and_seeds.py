import io
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import prequent
from prequent import InputError
from synthetic import daily, panel, registry_with, run_of, weekly_wave

CALLS = Counter()
FRAME = daily(weekly_wave(120))


class Shaky(prequent.HistoryModel):
    """The last value, off by the seed."""

    def fit(self, histories, context):
        CALLS["shaky"] += 1
        if context.seed == 13:
            raise ValueError("diverged")
        return context.seed

    def predict(self, state, histories):
        last = np.array([each.values[-1] for each in histories])
        return np.tile(last[:, None] + state, len(histories.task.steps))


class Steady(Shaky):
    def fit(self, histories, context):
        CALLS["steady"] += 1
        return 1


class Dither(prequent.WindowModel):
    def fit(self, examples, context):
        return [examples.gather()[1].shape[1], context.seed]

    def predict(self, state, windows):
        return np.full((len(windows), state[0]), state[1] / 10)


class Halves(prequent.Decomposer):
    @property
    def components(self):
        return ("a", "b")

    def decompose(self, windows, keep):
        CALLS["windows"] += np.count_nonzero(np.ptp(windows, axis=1))  # not the constant probe
        return np.stack([windows[:, -keep:] / 2] * 2, axis=-1)


REGISTRY = registry_with(shaky=Shaky, steady=Steady, dither=Dither, halves=Halves)


def backtest(forecasters, frame=FRAME, host=None, **keys):
    CALLS.clear()
    run = run_of(forecasters=forecasters, **keys)
    return prequent.backtest(run, frame, registry=REGISTRY, **host or {})


def test_each_cell_of_a_grid_forecasts_as_it_does_written_out():
    vary = {"decomposer": [None, "stl"], "strategy": ["mimo", "direct"]}
    plain = {"model": "ridge", "decomposer": "stl", "strategy": "direct"}
    result = backtest({"grid": {"model": "ridge", "vary": vary}, "plain": plain})
    cells = ["grid[none,mimo]", "grid[none,direct]", "grid[stl,mimo]", "grid[stl,direct]"]
    assert list(result.forecasters) == list(result.resolved.forecasters) == ["plain", *cells]
    assert result.score("grid[stl,direct]") == result.score("plain") != result.score(cells[1])


def test_options_models_lists_and_lookahead_can_be_varied(tmp_path):
    vary = {
        "model": ["ridge", {"name": "svm", "C": 2}],
        "decomposer.span": [28],
        "transforms": [["log", "minmax"]],
        "lookahead": [None, "decomposition"],
    }
    run = run_of({"decomposer": "stl", "vary": vary})
    cell = run.expanded["f[svm(C=2),28,log+minmax,decomposition]"]
    assert (cell.decomposer.options, cell.lookahead) == ({"span": 28}, ("decomposition",))
    assert not run.expanded["f[ridge,28,log+minmax,none]"].lookahead
    (tmp_path / "run.yaml").write_text(run.to_yaml())
    assert prequent.Run.from_yaml(tmp_path / "run.yaml").expanded == run.expanded


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"vary": {f"model.a{i}": list(range(10)) for i in range(12)}}, "limit is 200"),
        ({"vary": {"decomposr": ["stl"]}}, "f.vary.decomposr: .* Did you mean 'decomposer'"),
        ({"vary": {"window": [0]}}, "f.vary.window"),
        ({"vary": {"window": []}}, "f.vary.window"),
        ({"vary": {"window": 7}}, "f.vary.window"),
        ({"vary": {"window": [7, 7]}}, "each value once"),
        ({"vary": {"decomposer.span": [28]}}, "nothing that takes 'span'"),
    ],
)
def test_a_bad_grid_is_refused_as_the_run_is_read(keys, problem):
    with pytest.raises(InputError, match=problem):
        run_of({"model": "ridge", **keys})


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"seeds": [1, 1]}, "each once"),
        ({"seeds": list(range(31))}, "up to 30"),
        ({"seeds": [1, 2], "seed": 3}, "takes its place"),
        (
            {"forecasters": {"f[7]": "ridge", "f": {"model": "ridge", "vary": {"window": [7]}}}},
            "in use",
        ),
    ],
)
def test_bad_seeds_and_a_name_in_use_are_refused(keys, problem):
    with pytest.raises(InputError, match=problem):
        run_of(**keys)


def test_a_mistake_in_a_cell_cites_the_line_of_its_grid(tmp_path):
    text = (
        "data: {target: y}\nhorizon: 1\nforecasters:\n  a: ridge\n  b:\n    vary: {model: [rige]}\n"
    )
    (tmp_path / "run.yaml").write_text(text)
    with pytest.raises(InputError, match=r"line 5: forecasters.b\[rige\].model"):
        prequent.backtest(prequent.Run.from_yaml(tmp_path / "run.yaml"), FRAME)


def test_a_member_cannot_be_a_grid():
    grid = {"model": "ridge", "vary": {"window": [7, 14]}}
    with pytest.raises(InputError, match="cannot be a grid"):
        backtest({"f": {"model": {"name": "ensemble", "members": [grid, "naive"]}}})


def test_a_window_is_decomposed_once_for_the_whole_grid_and_all_seeds():
    backtest({"f": {"model": "ridge", "decomposer": "halves", "window": 7}})
    once = CALLS["windows"]
    vary = {"model": ["ridge", "dither"], "anchor": ["last", "none"]}
    result = backtest({"f": {"decomposer": "halves", "window": 7, "vary": vary}}, seeds=[0, 1, 2])
    assert result.repeated == ["f[dither,last]", "f[dither,none]"]
    assert CALLS["windows"] == once > 0


def test_only_what_reads_the_seed_is_repeated_and_its_scores_are_the_mean():
    specs = {"shaky": "shaky", "steady": "steady"}
    alone = [backtest(specs, seed=seed) for seed in (4, 1, 2)]
    result = backtest(specs, seeds=[4, 1, 2])
    assert (CALLS["shaky"], CALLS["steady"]) == (3, 1)
    each = [one.score("shaky") for one in alone]
    assert [one.score("shaky") for one in result.by_seed.values()] == each
    assert result.score("shaky") == pytest.approx(np.mean(each))
    assert np.nanmean(result.loss("shaky")) == pytest.approx(np.mean(each))
    overall = result.scores[result.scores["step"] == "all"]
    for table in (overall, result.series_scores, result.level_scores):
        rows = table.set_index("forecaster")[["value", "spread", "seeds"]]
        assert list(rows.loc["shaky"]) == pytest.approx([np.mean(each), np.std(each, ddof=1), 3])
        assert list(rows.loc["steady"]) == [pytest.approx(alone[0].score("steady"), 1e-14), 0, 1]
    misses = result.forecasts.eval("miss = abs(actual - forecast)")
    misses = misses.groupby(["forecaster", "seed"])["miss"].mean()
    assert list(misses["shaky"][[4, 1, 2]]) == pytest.approx(each)
    assert list(misses["steady"].index) == [4]
    assert "spread" not in alone[0].scores
    assert "seed" not in alone[0].forecasts


@pytest.mark.parametrize("remote", [False, True])
def test_randomness_is_found_in_members_and_in_shared_or_remote_fits(remote):
    team = {"model": {"name": "ensemble", "members": ["shaky", "naive"]}}
    specs = {"a": "shaky", "twin": "shaky", "team": team, "b": "steady"}
    with ThreadPoolExecutor(1) as pool:
        result = backtest(specs, seeds=[0, 1], host={"executor": pool if remote else None})
    assert result.repeated == ["a", "twin", "team"]


def test_the_draws_of_an_interval_method_repeat_nothing():
    keys = {"levels": [80], "questions": {"sum": {"total": 2}}, "seeds": [0, 1]}
    result = backtest({"a": "ridge", "b": "shaky"}, **keys)
    assert result.repeated == ["b"]
    assert result.answers.groupby("forecaster")["seed"].nunique()[["a", "b"]].tolist() == [1, 2]


def test_a_seed_that_fails_is_named_and_is_not_left_out_of_a_mean():
    with pytest.raises(prequent.IncompleteError, match="With the seed 13") as raised:
        backtest({"a": "shaky", "b": "steady"}, seeds=[0, 13])
    assert list(raised.value.result.failures) == ["a"]
    assert "b" in raised.value.result.outcomes


def test_a_cell_is_fitted_by_name_with_the_first_seed_unless_it_looks_ahead():
    vary = {"decomposer": [None, "halves"], "lookahead": [None, "decomposition"]}
    run = run_of({"model": "shaky", "vary": vary}, seeds=[5, 6])
    fitted = prequent.fit(run, FRAME, "f[none,none]", registry=REGISTRY)
    opened = prequent.load(io.BytesIO(fitted.to_bytes()), REGISTRY)
    assert opened.forecast(FRAME)["forecast"].tolist() == [FRAME["y"].iloc[-1] + 5] * 3
    with pytest.raises(InputError, match="backtests only"):
        prequent.fit(run, FRAME, "f[halves,decomposition]", registry=REGISTRY)


def test_a_saved_result_of_several_targets_keeps_its_grid_and_seeds():
    frame = panel(**{s: daily(weekly_wave(80, 1), z=weekly_wave(80, 2)) for s in "ab"})
    data = {"target": ["y", "z"], "series": "s"}
    grid = {"g": {"vary": {"model": ["shaky", "ridge"]}}}
    result = backtest(grid, frame, data=data, seeds=[1, 2])
    result.save(saved := io.BytesIO())
    opened = prequent.load_result(io.BytesIO(saved.getvalue()), REGISTRY)
    assert opened.by_target["z"].repeated == ["g[shaky]"]
    pd.testing.assert_frame_equal(opened.scores, result.scores)
    pd.testing.assert_frame_equal(opened.forecasts, result.forecasts, check_dtype=False)


def test_a_number_of_seeds_is_not_taken_for_one_seed():
    with pytest.raises(InputError, match="seeds: List the seeds"):
        run_of(seeds=3)


def test_a_key_cannot_be_both_varied_and_tuned():
    keys = {"model": "ridge", "tune": {"name": "grid", "space": {"model.alpha": [5, 6]}}}
    with pytest.raises(InputError, match=r"vary.model.alpha: `tune` also sets"):
        run_of({**keys, "vary": {"model.alpha": [1, 2]}})
    assert len(run_of({**keys, "vary": {"model": ["ridge"], "window": [7, 8]}}).cells) == 2
