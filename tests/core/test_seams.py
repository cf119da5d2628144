"""What plugins can count on where stages, members, metrics and hosts meet."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from pydantic import Field

import prequent
from prequent import Forecast, HistoryModel, IncompleteError, InputError, Transform, WindowModel
from synthetic import daily, notes, panel, registry_with, run_of, weekly_wave


class Delegating(HistoryModel):
    member: dict = Field(default_factory=lambda: {"model": "seasonal_naive"})

    def fit(self, histories, context):
        return context.fit(self.member)

    def predict(self, state, histories):
        return state.predict(histories)


@pytest.mark.parametrize("member", [{"model": "seasonal_naive"}, {"model": "ridge", "window": 3}])
def test_under_a_decomposer_a_models_member_gets_the_component(member, tmp_path):
    frame, registry = daily(weekly_wave()), registry_with(delegating=Delegating)
    forecasters = {"f": {"model": {"name": "delegating", "member": member}, "decomposer": "stl"}}
    run = run_of(forecasters=forecasters)
    result = prequent.backtest(run, frame, registry=registry)
    assert result.score("f") < 0.6 * result.score("naive")
    if member == {"model": "seasonal_naive"}:
        assert result.outcomes["f"].forecast == pytest.approx(
            result.outcomes["seasonal_naive"].forecast
        )
    fitted = prequent.fit(run, frame, registry=registry)
    fitted.save(tmp_path / "m")
    assert prequent.load(tmp_path / "m", registry).forecast(frame).equals(fitted.forecast())


def adding(compute):
    class Adding(Transform):
        def apply(self, state, table):
            values = np.column_stack([table.values, compute(pd.Series(table.values[:, 0]))])
            return replace(table, columns=(*table.columns, "added"), values=values)

    return Adding


@pytest.mark.parametrize(
    "compute",
    [lambda y: y.rolling(3, min_periods=1).mean(), lambda y: y.expanding().mean().shift(300)],
    ids=["short memory", "long memory"],
)
@pytest.mark.parametrize("transforms", [["adding"], ["log", "adding"], ["adding", "standard"]])
def test_recursive_computes_an_added_column_anew_at_each_step(compute, transforms):
    frame, registry = daily(weekly_wave(900)), registry_with(adding=adding(compute))
    forecaster = {"model": "ridge", "strategy": "recursive", "transforms": transforms}
    fitted = prequent.fit(run_of(forecaster), frame, registry=registry)
    values = list(frame["y"])
    for _ in range(3):
        values.append(fitted.forecast(daily(values))["forecast"][0])
    assert fitted.forecast()["forecast"].tolist() == pytest.approx(values[-3:], rel=1e-9)


def test_forecasters_that_differ_in_a_hidden_option_have_their_own_fits():
    class Hidden(WindowModel):
        answer: float = Field(repr=False)

        def fit(self, examples, context):
            return self.answer

        def predict(self, state, windows):
            return np.full((len(windows), 3), state)

    forecasters = {f"f{each}": {"model": {"name": "hidden", "answer": each}} for each in (0, 1)}
    result = prequent.backtest(
        run_of(forecasters=forecasters), daily(weekly_wave()), registry=registry_with(hidden=Hidden)
    )
    assert (result.outcomes["f1"].forecast > result.outcomes["f0"].forecast).all()


def test_one_metric_given_twice_is_listed_with_each_set_of_options():
    class Within(prequent.Metric):
        limit: float = 1

        def score(self, outcomes):
            return prequent.Score.mean(1.0 * (np.abs(outcomes.error) > self.limit))

    metrics = [{"name": "off", "limit": 0}, "off", {"name": "off", "limit": 99}, "mae", "mae"]
    result = prequent.backtest(
        run_of(metrics=metrics), daily(weekly_wave()), registry=registry_with(off=Within)
    )
    for table in (result.scores.query("step == 'all'"), result.series_scores):
        values = table.query("forecaster == 'naive'").set_index("metric")["value"]
        assert list(values.index) == ["off(limit=0.0)", "off", "off(limit=99.0)", "mae"]
        assert values.iloc[0] == 1 > values["off"] > values.iloc[2] == 0
    assert result.metric_name == "off(limit=0.0)"


@pytest.mark.parametrize("data", [{"target": "x"}, {"past": ["x"]}, {"end": "2020-05-01"}])
def test_another_run_on_a_study_may_not_ask_for_other_data(data):
    study = prequent.Study(run_of(), daily(weekly_wave(), x=weekly_wave(seed=1)))
    with pytest.raises(InputError, match="read another way") as raised:
        study.with_run(run_of(data=data))
    assert raised.value.key == ("data", *data)
    assert study.with_run(run_of("ridge", data={"frequency": "D"})).backtest().best == "f"


def test_tuning_inside_a_model_aims_at_the_runs_metric_on_an_executor_too():
    tune = {"name": "grid", "folds": 1, "space": {"window": [3, 7]}}
    model = {"name": "delegating", "member": {"model": "ridge", "tune": tune}}
    run, registry = run_of({"model": model}, metrics=["rmse"]), registry_with(delegating=Delegating)
    with ThreadPoolExecutor(1) as executor:
        result = prequent.backtest(run, daily(weekly_wave()), registry=registry, executor=executor)
    assert {trial.metric for trial in result.trials} == {"rmse"}


def test_windows_name_their_channels():
    seen = []

    class Watcher(WindowModel):
        def fit(self, examples, context):
            seen.append(examples.gather()[0])

        def predict(self, state, windows):
            return np.zeros((len(windows), 3))

    frame = daily(weekly_wave(), x=weekly_wave(seed=1), price=weekly_wave(seed=2), size=4.0)
    data = {"past": ["x"], "known": ["price"], "static": ["size"]}
    run = run_of({"model": "watcher", "level": True}, data=data)
    prequent.fit(run, frame, registry=registry_with(watcher=Watcher))
    assert seen[0].names == (["y", "x", "price"], ["price"], ["size", "level"])
    parts = (seen[0].sequence, seen[0].ahead, seen[0].static)
    assert [part.shape[-1] for part in parts] == [3, 1, 2]


class Means(HistoryModel):
    """Each series' training mean, all found in one call. It gives up on falling series."""

    pooled: ClassVar[bool] = False
    batched: ClassVar[bool] = True
    calls: ClassVar[list] = []

    def fit(self, histories, context):
        flat = histories.flat()
        self.calls.append(list(histories.times.strftime("%m-%d")))
        sums = np.append(0, np.nancumsum(flat.readings))
        means = (sums[flat.stops] - sums[flat.starts]) / histories.lengths
        return dict(zip(histories.series, means, strict=True))

    def predict(self, state, histories):
        flat = histories.flat()
        failed = flat.readings[flat.stops - 1] < flat.readings[flat.starts]
        means = np.where(failed, np.nan, [state[name] for name in histories.series])
        return Forecast(np.repeat(means[:, None], 3, axis=1), failed, {"c": "It falls."})


def test_a_batched_model_fits_every_series_on_its_own_span_in_one_call(tmp_path):
    frame = panel(a=daily(np.arange(50.0)), b=daily(np.arange(46.0)), c=daily(-np.arange(50.0)))
    run = run_of("means", data={"series": "s"}, backtest={"test": 5})
    registry = registry_with(means=Means)
    Means.calls.clear()
    result = prequent.backtest(run, frame, registry=registry)
    assert Means.calls == [["02-14", "02-10", "02-14"]]
    rows = result.forecasts.query("forecaster == 'f' and step == 1").groupby("series")
    assert rows["forecast"].first().tolist() == [22, 20, -44]
    assert rows["fallback"].all().tolist() == [False, False, True]
    assert "For 'c': The model 'means' made no forecast. It falls." in notes(result)
    prequent.fit(run, frame, registry=registry).save(tmp_path / "m")
    newer = pd.concat([frame, panel(aa=daily(np.arange(50.0)))])
    forecast = prequent.load(tmp_path / "m", registry).forecast(newer).query("step == 1")
    assert forecast["forecast"].tolist() == [24.5, 49, 22.5, -49]


def test_a_batched_model_cannot_train_a_member_across_its_series_spans():
    class Both(Delegating):
        pooled: ClassVar[bool] = False
        batched: ClassVar[bool] = True

    with pytest.raises(IncompleteError, match="not `batched`"):
        prequent.backtest(run_of("both"), daily(weekly_wave()), registry=registry_with(both=Both))


def test_a_loaders_partitions_give_the_results_of_one_table():
    table = prequent.Registry().load("loader", "table")

    class Apart(table):
        def load(self, request):
            parts = [table().load(replace(request, frame=x)) for _, x in request.frame.groupby("s")]
            return prequent.Dataset([each.partitions[0] for each in parts], parts[0].layout)

    frame = panel(a=daily(weekly_wave()), b=daily(weekly_wave(150, seed=1)))
    whole, apart = (
        prequent.backtest(
            run_of(data={"series": "s", "loader": name}), frame, registry=registry_with(apart=Apart)
        )
        for name in ("table", "apart")
    )
    assert apart.forecasts.equals(whole.forecasts)


def test_a_reader_gets_the_files_whose_suffix_it_claims(tmp_path):
    def claiming(*claims):
        class Lines(prequent.Reader):
            suffixes: ClassVar = claims

            def read(self, path, columns):
                return pd.DataFrame({"y": path.read_text().split("|")})

        return registry_with(lines=Lines)

    for name in ("a.BAR", "a.xlsx"):
        (tmp_path / name).write_text("1|2|3")
    run = prequent.Run(data={"path": tmp_path / "a.BAR", "target": "y"}, horizon=1)
    assert prequent.read(run, registry=claiming(".bar"))["y"].tolist() == [1, 2, 3]
    run = prequent.Run(data={"path": tmp_path / "a.xlsx", "target": "y"}, horizon=1)
    with pytest.raises(InputError, match=r"'excel', 'lines' all take \.xlsx"):
        prequent.read(run, registry=claiming(".xlsx"))


def test_an_error_carries_the_keys_that_it_mentions():
    with pytest.raises(InputError, match=r"Set `data\.duplicates` to mean") as raised:
        prequent.Study(run_of(), pd.concat([daily([1.0, 2, 3]), daily([5.0])]))
    assert "Set DUPLICATES to mean" in raised.value.worded(lambda key: key[-1].upper())
