import numpy as np
import pytest
from scipy.stats import median_abs_deviation
from sklearn.decomposition import PCA
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import prequent
from prequent import InputError, Registry, Table, Transform
from synthetic import daily, run_of

NOISE = np.random.default_rng(0).normal(size=(300, 5))


def fitted(spec, values, training=200):
    """The transform, its state from the first rows, and all the rows transformed."""
    values = values.reshape(len(values), -1)
    columns = ("y", *"abcd")[: values.shape[1]]
    transform = Registry().build(Transform, spec)
    state = transform.fit([Table("s", columns, values[:training])])
    return transform, state, transform.apply(state, Table("s", columns, values))


def blanked(spec, values):
    return np.flatnonzero(np.isnan(fitted(spec, values)[2].values)).tolist()


@pytest.mark.parametrize(
    ("name", "reference"), [("standard", StandardScaler), ("minmax", MinMaxScaler)]
)
def test_a_scaler_matches_scikit_learn_fitted_on_the_training_rows(name, reference):
    assert fitted(name, NOISE)[2].values == pytest.approx(
        reference().fit(NOISE[:200]).transform(NOISE)
    )


@pytest.mark.parametrize(
    "spec",
    [
        "standard",
        "minmax",
        "log",
        "asinh",
        *({"name": n, "columns": "a"} for n in ("log", "asinh")),
    ],
)
@pytest.mark.parametrize("shift", [0, 2.9, 50])
def test_the_target_inverts_exactly_whatever_its_sign(spec, shift):
    values = NOISE + shift
    values[250] = -7
    transform, state, table = fitted(spec, values)
    assert transform.invert(state, "s", table.values[:, 0]) == pytest.approx(values[:, 0])


def test_log_is_the_plain_logarithm_on_positive_data():
    assert fitted("log", NOISE + 50)[2].values == pytest.approx(np.log(NOISE + 50))


def test_asinh_takes_the_median_and_its_deviation_from_the_training_rows():
    values = 30 + 10 * NOISE**3
    spread = median_abs_deviation(values[:200], scale="normal")
    expected = np.arcsinh((values - np.median(values[:200], axis=0)) / spread)
    assert fitted("asinh", values)[2].values == pytest.approx(expected)


@pytest.mark.parametrize("training", [np.zeros(200), np.full(200, 7.0), 1e6 * (NOISE[:200, 0] > 1)])
def test_asinh_inverts_a_series_that_was_flat_or_mostly_so(training):
    values = np.append(training, [NOISE[0, 0], np.nan])
    transform, state, table = fitted("asinh", values)
    assert np.nanmax(abs(table.values)) < 3
    for series in ("s", "unseen"):
        inverted = transform.invert(state, series, table.values[:, 0])
        assert inverted == pytest.approx(values, nan_ok=True)


def test_boxplot_blanks_a_spike_and_spares_a_trend():
    values = np.arange(300.0) ** 1.2 + NOISE[:, 0]
    values[[100, 280]] += 80
    assert blanked("boxplot", values) == [100, 280]


def test_boxplot_accepts_a_level_that_persists():
    assert blanked("boxplot", NOISE[:, 0] + 100 * (np.arange(300) >= 250)) == [250]


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ([5, 3.5, 2.5], [300]),
        ([6.7, 6.3, 5], []),
        ([5, np.nan, 3.5], [300, 301]),
        ([2, 12, 7, 2], [300, 301, 303]),
    ],
)
def test_boxplot_keeps_a_move_that_continues_and_blanks_readings_that_stray_alone(last, expected):
    assert blanked("boxplot", np.append(7 + 0.05 * NOISE[:, 0], last)) == expected


def test_boxplot_from_an_earlier_file_blanks_a_whole_move_as_it_did():
    table = Table("s", ("y",), np.append(7 + 0.05 * NOISE[:, 0], [5, 3.5, 2.5])[:, None])
    transform = Registry().build(Transform, "boxplot")
    state = transform.restore({"s": np.array([[-0.04, 0.04]])})
    assert np.flatnonzero(np.isnan(transform.apply(state, table).values)).tolist() == [
        300,
        301,
        302,
    ]


def test_boxplot_on_levels_uses_tukeys_fences():
    low, high = np.percentile(NOISE[:200, 0], [25, 75])
    outside = abs(NOISE[:, 0] - (low + high) / 2) > 2 * (high - low)
    assert (
        blanked({"name": "boxplot", "on": "level"}, NOISE[:, 0])
        == np.flatnonzero(outside).tolist()
        != []
    )


def test_boxplot_leaves_a_mostly_flat_series_alone():
    assert blanked("boxplot", (NOISE[:, 0] > 1.5) * 5.0) == []


def test_pca_replaces_the_correlated_columns_with_the_likeliest_number_of_components():
    values = NOISE.copy()
    values[:, 1:4] = NOISE[:, :1] * [1, 2, -3] + 0.1 * NOISE[:, 1:4] * [1, 2, 3]
    table = fitted({"name": "pca", "correlated": 0.7}, values)[2]
    scaled = StandardScaler().fit(values[:200, 1:4]).transform(values[:, 1:4])
    assert table.columns == ("y", "d", "pc1")
    assert table.values[:, 2:] == pytest.approx(PCA("mle").fit(scaled[:200]).transform(scaled))


def test_pca_takes_named_columns_and_a_given_dimension():
    table = fitted({"name": "pca", "columns": ["a", "b", "c"], "dimension": 2}, NOISE)[2]
    assert table.columns == ("y", "d", "pc1", "pc2")


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        ({"name": "log", "columns": ["flwo"]}, "Did you mean 'flow'"),
        ({"name": "pca", "columns": "y"}, "never"),
    ],
)
def test_a_wrong_column_is_refused(transform, message):
    run = run_of({"model": "ridge", "transforms": [transform]}, data={"past": ["flow"]})
    with pytest.raises(InputError, match=message):
        prequent.Study(run, daily(NOISE[:, 0], flow=NOISE[:, 1])).check()
