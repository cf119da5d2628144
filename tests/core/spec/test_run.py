import pytest

import prequent
from prequent import InputError, Run
from synthetic import daily, run_of, weekly_wave

pytestmark = pytest.mark.lowest

GOOD = """\
data:
  path: river.csv
  time: t
  target: y
horizon: 3
forecasters:
  f:
    window: 7
    model: {name: ridge, alpha: 1e2}
metrics: [mae]
"""


@pytest.fixture
def backtest_of(tmp_path):
    daily(weekly_wave(80)).to_csv(tmp_path / "river.csv", index=False)

    def backtest(text, encoding="utf-8"):
        (tmp_path / "run.yaml").write_bytes(text.encode(encoding))
        return prequent.backtest(Run.from_yaml(tmp_path / "run.yaml"))

    return backtest


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("horizon", "horizn", "line 5: horizn: .*Did you mean 'horizon'"),
        ("  target", "  targt", "line 4: data.targt: .*Did you mean 'target'"),
        ("window", "windw", "line 8: .*Did you mean 'window'"),
        ("name: ridge", "name: rigde", "line 9: .*'rigde'.*Did you mean 'ridge'"),
        ("alpha", "alpah", r"line 9: forecasters.f.model.alpah: .*Did you mean 'alpha'"),
        ("1e2", "-1", "line 9: .*greater than or equal to 0, not -1"),
        ("[mae]", "[mae, rsme]", "line 10: .*Did you mean 'rmse'"),
        ("[mae]", "[accuracy]", "line 10: .*predict: direction"),
        ("target: y", "target: yy", "line 4: .*'yy'.*Did you mean 'y'"),
        ("river.csv", "rivr.csv", "line 2: .*rivr.csv"),
        ("horizon: 3", "horizon: 3\nhorizon: 4", "line 6: the key 'horizon' is already on line 5"),
        ("horizon: 3", "horizon: soon", "line 5: .*'soon'"),
        ("horizon: 3", "horizon: 1e9", "line 5: .*10000"),
        ("horizon: 3", "", "horizon: This key is required"),
        ("window: 7", "window: 99999999", "line 8: .*20000"),
        ("horizon: 3", "horizon: 3\nbacktest: {test: 0.2}", "line 6: .*such as 20%"),
        ("horizon: 3", "horizon: 3\nbacktest: {refit: 0}", "line 6: backtest.refit"),
        ("horizon: 3", "horizon: 3\nlevels: [0.95]", "line 6: levels"),
        ("  f:", "  naive:", "line 7: .*belongs to a baseline"),
        ("  time: t", "\ttime: t", "line 3: not valid YAML"),
        ("horizon: 3", "horizon: !!python/object/apply:os.getcwd []", "line 5: not valid YAML"),
        (GOOD, "", "is not a run file"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_remedy(backtest_of, right, wrong, message):
    with pytest.raises(InputError, match=message):
        backtest_of(GOOD.replace(right, wrong))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_run_file_saved_on_windows_gives_the_same_result(backtest_of, encoding):
    saved = backtest_of(GOOD.replace("\n", "\r\n"), encoding)
    assert saved.scores.equals(backtest_of(GOOD).scores)


@pytest.mark.parametrize(
    "text",
    [
        "a: " + "[" * 5000 + "]" * 5000,
        "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 60)),
        "a: &a [*a]",
        "# " + "x" * 300_000,
    ],
    ids=["deep", "multiplying aliases", "circular", "huge"],
)
def test_a_run_file_past_a_limit_is_refused(backtest_of, text):
    with pytest.raises(InputError, match=r"may nest 30 levels|the limit for a run file"):
        backtest_of(text)


def test_names_that_look_like_numbers_stay_as_typed(tmp_path):
    (tmp_path / "run.yaml").write_text(
        "data: {target: 1.50}\nhorizon: 1\nbacktest: {test_series: [007]}\nforecasters: {1: ridge}"
    )
    run = Run.from_yaml(tmp_path / "run.yaml")
    assert (run.data.target, run.backtest.test_series) == ("1.50", ("007",))
    assert list(run.forecasters) == ["1"]


def test_a_run_survives_a_trip_through_yaml(tmp_path):
    forecaster = {"model": {"name": "ridge", "alpha": 1e-7}, "transforms": "log"}
    run = run_of(forecaster, levels=[95, 80], backtest={"test": "2020-02-01"})
    (tmp_path / "run.yaml").write_text(run.to_yaml())
    assert Run.from_yaml(tmp_path / "run.yaml").model_dump() == run.model_dump()


def test_a_mistake_in_python_is_an_input_error_too():
    with pytest.raises(InputError, match="Did you mean 'metrics'"):
        run_of(metric=["mae"])
