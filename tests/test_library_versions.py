"""What differs between the allowed versions of pandas must not differ in Prequent's results."""

import numpy as np
import pandas as pd
import pytest

import prequent

pytestmark = [pytest.mark.lowest, pytest.mark.filterwarnings("error")]


def read(times, values=None, **data):
    frame = pd.DataFrame({"t": times, "y": np.arange(len(times)) if values is None else values})
    run = prequent.Run(
        data={"time": "t", "target": "y", **data}, horizon=1, forecasters={"n": "ridge"}
    )
    return prequent.read(run, frame)


@pytest.mark.parametrize(
    ("day", "instant"),
    [
        ("1500-07-01", "1500-06-30T23:06:32"),
        ("1890-07-01", "1890-06-30T23:06:32"),
        ("2021-07-01", "2021-06-30T22:00"),
        ("2040-07-01", "2040-06-30T22:00"),
    ],
)
def test_a_zone_has_its_own_offset_in_any_year(day, instant):
    days = (np.datetime64(day) + np.arange(5)).astype(str)
    times = read(days, timezone="Europe/Berlin")["t"]
    assert times.dt.tz_convert(None).to_numpy()[0] == np.datetime64(instant)
    assert times.dt.hour.tolist() == [0] * 5


@pytest.mark.parametrize("year", [1659, 2020, 2300])
@pytest.mark.parametrize(("end", "months"), [("", 12), ("Q2", 6), ("-04", 4), ("-02-28", 2)])
def test_an_end_holds_its_whole_span_in_any_year(year, end, months):
    times = (np.datetime64(f"{year}-01") + np.arange(24)).astype(str)
    assert len(read(times, end=f"{year}{end}")) == months


@pytest.mark.parametrize("dtype", [object, "str", "string[python]", "string[pyarrow]", "category"])
def test_a_long_column_of_text_gives_the_same_numbers_however_it_is_held(dtype):
    numbers = np.arange(3000) / 8
    texts = pd.Series(numbers.astype(str), dtype=object)
    texts[[10, 11]], numbers[[10, 11]] = ["", "NA"], np.nan
    np.testing.assert_array_equal(read(np.arange(3000), texts.astype(dtype))["y"], numbers)


def test_a_whole_number_too_vast_for_a_float_is_refused():
    with pytest.raises(prequent.InputError, match="not a finite number"):
        read(range(3), pd.Series([1, 10**400, 2], dtype=object))


def test_the_callers_frame_and_the_results_share_no_memory():
    frame = pd.DataFrame({"t": np.arange(60), "y": np.sin(np.arange(60.0))})
    given = frame.copy()
    run = prequent.Run(data={"time": "t", "target": "y"}, horizon=2, forecasters={"r": "ridge"})
    fitted = prequent.fit(run, given)
    first = fitted.forecast()
    expected = first.copy()
    table = prequent.read(run, given)
    table.loc[:, ["t", "y"]] = 0
    assert given.equals(frame)
    given.loc[:, ["t", "y"]] = 0
    first.loc[:, ["time", "forecast"]] = 0
    assert fitted.forecast().equals(expected)
