"""Error codes, and other ways to write a gap."""

import numpy as np
import pandas as pd
import pytest

from prequent import InputError

pytestmark = pytest.mark.lowest

RANDOM = np.random.default_rng(0)
SKEWED, SIGNED = RANDOM.gamma(1.5, 160, 300).round(), RANDOM.normal(0, 10, 300).round(1)
COUNTS, MILD = RANDOM.integers(1, 6, 300), RANDOM.normal(18, 8, 300).round(1)


def table(values, *codes):
    values = [*values[:9], *codes, *values[9:]]
    return pd.DataFrame({"t": pd.date_range("2024-01-01", periods=len(values)), "y": values})


@pytest.mark.parametrize(
    ("values", "code"),
    [(SKEWED, -200), (SKEWED, 9999), (SIGNED, -99.9), (SIGNED, 999.9), (MILD, -200), (COUNTS, -9)],
)
def test_a_code_is_refused_until_missing_settles_it(loaded, values, code):
    frame = table(values, code, code)
    with pytest.raises(InputError, match=f"Add {code} to `data.missing`"):
        loaded(frame)
    with pytest.raises(InputError, match="under 'x' looks like a code"):
        loaded(frame.assign(x=frame.y, y=1.0), past="x")
    for gaps in (loaded(frame, 0, missing=code), loaded(frame.to_csv(), 0, missing=[str(code)])):
        assert np.flatnonzero(np.isnan(gaps.panel.values)).tolist() == [9, 10]
    assert loaded(frame, missing=[]).panel.values[9, 0] == code


@pytest.mark.parametrize(
    "frame",
    [
        *(table(SKEWED, -200), table(SKEWED + 5000, 0, 0), table(SKEWED, 8000, 8000)),
        *(table(SKEWED, 999, 999), table(SIGNED, -200, -200), table(COUNTS, -1, -1)),
        table([5] * 20, -999, -999),
    ],
)
def test_an_unusual_reading_is_no_code(loaded, frame):
    np.testing.assert_array_equal(loaded(frame, 0).panel.values[:, 0], frame.y)


def test_all_codes_are_named_at_once(loaded):
    with pytest.raises(InputError, match="Add -9999 and 999 to"):
        loaded(table(MILD, -9999, -9999, 999, 999))


def test_newer_data_is_judged_by_the_readings_of_training(loaded):
    newer = table([50.1, 50.2, 50.4, 50.5], -20, -20)
    with pytest.raises(InputError, match="looks like a code"):
        loaded(newer)
    assert loaded(newer, layout=loaded(table(SIGNED * 3)).layout).panel.values[4, 0] == -20
    with pytest.raises(InputError, match="looks like a code"):
        loaded(table([], -999), layout=loaded(table(MILD)).layout)


def ending(values, *last):
    return table([*values, *last])


@pytest.mark.parametrize("code", [-9999, 9999, -999, 999.9, -99.9, 99.9])
@pytest.mark.parametrize("values", [MILD, SIGNED, COUNTS], ids=["mild", "signed", "counts"])
def test_a_single_code_among_the_newest_readings_is_refused_with_its_cell(loaded, values, code):
    frame, clean = ending(values, code, 3), table(values)
    for layout in (None, loaded(clean).layout):
        with pytest.raises(InputError, match=rf"ow 30\d.* under 'y'.*Add {code} to `data.missing`"):
            loaded(frame, layout=layout)
    layout = loaded(clean.assign(x=clean.y), past="x").layout
    with pytest.raises(InputError, match="under 'x' looks like a code"):
        loaded(frame.assign(x=frame.y, y=3).tail(2), layout=layout, past="x")


@pytest.mark.parametrize(
    ("values", "last"),
    [
        (SKEWED * 1000, [-999]),
        (np.zeros(30), [9999]),
        (MILD, [-999, -999.9]),
        (MILD, [99]),
        (abs(MILD), [-200]),
        (1010 + MILD / 3, [-1]),
        (6000 + 500 * np.random.default_rng(0).normal(size=3000), [9999]),
    ],
)
def test_newer_data_hides_no_code(loaded, values, last):
    layout = loaded(table(values)).layout
    with pytest.raises(InputError, match="looks like a code"):
        loaded(table([], *last), layout=layout)


@pytest.mark.parametrize(
    ("values", "last"),
    [(MILD, 400), (SIGNED, -500), (COUNTS, 99), (COUNTS, -3), (SKEWED, 999), (MILD + 30, -83.94)],
)
def test_a_real_extreme_is_forecast_from(loaded, values, last):
    for layout in (None, loaded(table(values)).layout):
        assert loaded(ending(values, last), 0, layout).panel.values[-1, 0] == last


@pytest.mark.parametrize("last", [[65535], [1e30], [65535, 65535, np.nan], [5e3]])
@pytest.mark.parametrize("values", [MILD, np.zeros(30)], ids=["mild", "idle"])
def test_a_last_reading_far_from_all_others_is_named(loaded, values, last):
    frame, layout = ending(values, *last), loaded(table(values)).layout
    large = table(SKEWED * 1000).assign(s="large")
    for dataset in (
        loaded(frame),
        loaded(frame.tail(3), layout=layout),
        loaded(pd.concat([large, frame.assign(s="small")]), series="s"),
    ):
        assert np.nanmax(dataset.panel.values) >= last[0]
        assert "under 'y' is a last reading" in " ".join(dataset.notes)
    assert "is a last reading" not in " ".join(loaded(frame, missing=[]).notes)


@pytest.mark.parametrize(
    "frame",
    [ending(MILD, 200), ending(np.zeros(30), 40), table(1.5 ** np.arange(40)), table([1, 2, 900])],
)
def test_a_last_reading_that_is_merely_the_highest_is_not_named(loaded, frame):
    assert "is a last reading" not in " ".join(loaded(frame).notes)


def test_an_old_stray_is_named_and_excuses_no_later_code(loaded):
    frame = table(MILD, -9999)
    dataset = loaded(frame)
    assert "is taken as a reading" in " ".join(dataset.notes)
    assert loaded(frame, layout=dataset.layout).panel.values[9, 0] == -9999
    with pytest.raises(InputError, match="looks like a code"):
        loaded(ending(MILD, -9999, *MILD[:20]), layout=dataset.layout)


def test_a_code_stands_out_from_its_own_series_beside_larger_ones(loaded):
    large = table(SKEWED * 20).assign(s="large")
    layout = loaded(pd.concat([large, table(MILD).assign(s="small")]), series="s").layout
    with pytest.raises(InputError, match="looks like a code"):
        loaded(pd.concat([large, ending(MILD, 999.9).assign(s="small")]), 2, layout, series="s")


def test_a_code_in_single_precision_is_settled_as_the_refusal_writes_it(loaded):
    frame = table(MILD, 999.9, 999.9).astype({"y": "float32"})
    with pytest.raises(InputError, match=r"Add 999\.9 to"):
        loaded(frame)
    assert np.nanmax(loaded(frame, missing=999.9).panel.values) < 99


def test_words_are_gaps_once_missing_names_them(loaded):
    text = table([1.5, "k.A.", "#DIV/0!", "\u2026", "#VALUE!", 2.5]).to_csv()
    with pytest.raises(InputError, match=r"'k\.A\.'.*`data.missing`"):
        loaded(text)
    values = loaded(text, 0, missing="K.a.").panel.values[:, 0]
    np.testing.assert_array_equal(values, [1.5, *[np.nan] * 4, 2.5])


def test_classes_and_marks_under_known_are_text_and_a_slip_is_refused(loaded):
    frame = table(range(4))
    assert loaded(frame.assign(k=[1, 2, 3, "4+"]), known="k").panel.known_columns[-1] == "k=4+"
    assert loaded(frame.assign(k=["", "*", "", ""]), known="k").panel.known_columns == ("k=", "k=*")
    for cells in ([1, 0, 2, "oops"], [1.5, 2.5, 3.5, "4.5.1"]):
        with pytest.raises(InputError, match="not a finite number"):
            loaded(frame.assign(k=cells), known="k")
