import io

import numpy as np
import pandas as pd
import pytest

from prequent_cli.sheets import as_csv

pytestmark = pytest.mark.lowest


def written(frames):
    file = io.BytesIO()
    as_csv(frames)(file)
    return file.getvalue().decode()


def test_every_kind_of_cell_is_spelt_plainly():
    frame = pd.DataFrame(
        {
            "=name": ["-a", "收盘"],
            "step": [-1, "all"],
            "day": pd.date_range("2024-03-30", periods=2),
            "zoned": pd.date_range("2024-03-31 01:00", periods=2, freq="h", tz="Europe/Berlin"),
            "value": [-0.1, np.nan],
            "option": [{"a": 1}, None],
            "marked": [True, False],
        }
    )
    assert written([frame[:1], frame[1:]]).splitlines() == [
        "'=name,step,day,zoned,value,option,marked",
        "'-a,-1,2024-03-30,2024-03-31 01:00:00+01:00,-0.1,{'a': 1},True",
        "收盘,all,2024-03-31,2024-03-31 03:00:00+02:00,,,False",
    ]


def test_awkward_text_and_every_digit_come_back():
    frame = pd.DataFrame({"a,b": ['say "x", y', "two\nlines"], "value": [1 / 3, 1e-300]})
    assert pd.read_csv(io.StringIO(written(frame))).equals(frame)


def test_an_empty_table_keeps_its_header():
    assert written(pd.DataFrame(columns=["a", "b"])) == "a,b\n"
