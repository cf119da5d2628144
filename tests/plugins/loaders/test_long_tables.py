"""Tables long enough for the shortcuts that read only the first row of each run of a name."""

import numpy as np
import pandas as pd
import pytest

from prequent import InputError

KINDS = [int, "Int64", str, object, "string[pyarrow]", "category"]


def shops(kind, clock="D"):
    """In order of number, which is not the order of their names. Shop 3 comes in two pieces."""
    numbers, days = np.repeat(np.arange(12), 250), pd.date_range("2000", periods=250, freq=clock)
    names = pd.Series(numbers if kind in (int, "Int64") else numbers.astype(str)).astype(kind)
    frame = pd.DataFrame({"shop": names, "day": np.tile(days, 12), "y": np.arange(3000.0)})
    return frame.iloc[np.r_[:800, 1000:3000, 800:1000]]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("order", ["pieces", "whole", "by time"])
def test_each_reading_goes_to_its_own_series_and_time(loaded, kind, order):
    frame = shops(kind, "MS")
    if order != "pieces":
        frame = frame.sort_values("y" if order == "whole" else "day", kind="stable")
    panel = loaded(frame, series="shop").panel
    assert panel.names == tuple(sorted(map(str, range(12))))
    expected = 250 * np.array(panel.names, int)[:, None] + np.arange(250)
    np.testing.assert_array_equal(panel.values.reshape(12, 252)[:, :250], expected)
    assert list(panel.times[-252:]) == list(pd.date_range("2000", periods=252, freq="MS"))


@pytest.mark.parametrize("kind", KINDS[1:])
def test_a_row_with_no_name_is_cited_by_its_own_place(loaded, kind):
    frame = shops(kind).reset_index(drop=True)
    frame["shop"] = frame["shop"].mask(frame.index == 1234)
    with pytest.raises(InputError, match=r"row 1234 .* has no name"):
        loaded(frame, series="shop")


def test_a_repeated_time_is_found_at_the_edge_of_a_block_of_rows(loaded):
    steps = np.arange(70_000)
    frame = pd.DataFrame({"t": steps - (steps >= 2**16), "y": steps})
    with pytest.raises(InputError, match="stands twice"):
        loaded(frame, time="t")
