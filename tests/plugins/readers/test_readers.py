import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from prequent import Data, InputError, Reader, Registry
from synthetic import read

pytestmark = pytest.mark.lowest

CLEAN = "日期,地点,成交价\n2024-01-01,北京,1.5\n2024-01-02,上海,2.5\n"


def table(path, target="成交价", **keys):
    return read(Data(path=str(path), target=target, **keys), Registry())


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode("gbk"),
        ("sep=;\nPrices, daily\n\n" + CLEAN.replace(",", ";").replace(".", ",")).encode(),
        CLEAN.replace("5\n", "5,\n").rstrip().encode(),
    ],
)
def test_text_saved_another_way_gives_the_same_table(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    frame = table(tmp_path / "a.csv", known=["地点"])
    assert (
        frame.astype(str).to_csv(index=False, columns=["日期", "地点", "成交价"]).split()
        == CLEAN.split()
    )


def test_the_separator_and_encoding_can_be_stated(tmp_path):
    (tmp_path / "a.txt").write_bytes(CLEAN.replace(",", "~").encode("gbk"))
    reader = {"name": "csv", "separator": "~", "encoding": "gbk"}
    assert table(tmp_path / "a.txt", reader=reader)["成交价"].tolist() == [1.5, 2.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [("t,y\n1,900\n2,1,200\n", "Row 3 has 3 cells"), ('t,y,z\n1,1,"a\n2,2,b\n', "Row 2 opens a")],
)
def test_cells_that_have_shifted_are_refused(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        table(tmp_path / "a.csv", "y")


def test_gzip_is_unpacked_up_to_the_limit(tmp_path, monkeypatch):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress((CLEAN + "\n" * 2000).encode()))
    assert table(tmp_path / "a.csv.gz")["成交价"].tolist() == [1.5, 2.5]
    monkeypatch.setattr(Reader, "max_bytes", 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        table(tmp_path / "a.csv.gz")


def test_the_sheet_and_header_are_found_by_the_named_columns(tmp_path):
    rows = [["Report"], [], [None, "Date", "Y"], [None, 20240101, 1.234], [None, 20240102, "2,5"]]
    path = workbook(tmp_path / "a.xls", cover=[["y"]] * 9, data=rows, bad=[["t", "y"], [1, "x"]])
    assert table(path, "y").y.tolist() == [1.234, 2.5]
    with pytest.raises(InputError, match=r"a\.xls, row 2: 'x'"):
        table(path, "y", reader={"name": "excel", "sheet": "bad"})


def test_a_workbook_with_a_cell_in_the_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "y", 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="row 1,048,576 and column 16,384"):
        table(tmp_path / "a.xlsx", "y")


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("prequent_readers.excel._MAX_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2 * 10**6))
    with pytest.raises(InputError, match="unpacks to 2 MB"):
        table(tmp_path / "a.xlsx", "y")


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.rdb", "a.csv.gz"])
def test_a_file_that_is_not_what_its_suffix_says_is_refused(tmp_path, name):
    (tmp_path / name).write_text("t,y\n1,2\n")
    with pytest.raises(InputError, match=name):
        table(tmp_path / name, "y")


def test_parquet_keeps_its_index_and_zone_up_to_the_limit(tmp_path, monkeypatch):
    times = pd.date_range("2024-01-01", periods=2, tz="Asia/Tokyo", name="at")
    pd.DataFrame({"y": [1, 2], "s": ["007", "NA"]}, times).to_parquet(tmp_path / "a.parquet")
    frame = table(tmp_path / "a.parquet", "y", series="s")
    assert (list(frame["at"]), list(frame.s)) == (list(times), ["007", "NA"])
    monkeypatch.setattr(Reader, "max_cells", 5)
    with pytest.raises(InputError, match="6 cells"):
        table(tmp_path / "a.parquet", "y")


def test_usgs_sites_are_joined_and_codes_are_gaps(tmp_path):
    site = (
        "# about\nsite_no\tdatetime\ttz_cd\tv\n15s\t20d\t6s\t14n\n{}\t2024-01-01 00:00\tCST\t{}\n"
    )
    (tmp_path / "a.rdb").write_text(site.format("01", "Ice") + site.format("02", "2.5"))
    frame = table(tmp_path / "a.rdb", "v", series="site_no")
    assert list(frame.site_no) == ["01", "02"]
    assert frame.datetime[0] == pd.Timestamp("2024-01-01 06:00Z")
    np.testing.assert_array_equal(frame.v, [np.nan, 2.5])


@pytest.mark.parametrize(
    ("options", "soc"),
    [
        ({}, [0.5, 1, 0.5, 0]),
        ({"capacity": 4}, [0.75, 1, 0.75, 0.5]),
        ({"capacity": 4, "full_step": 1}, [1, 1.25, 1, 0.75]),
    ],
)
def test_arbin_counts_charge_from_full_across_a_reset(tmp_path, options, soc):
    header = ["Test_Time(s)", "Step_Index", "Charge_Capacity(Ah)", "Discharge_Capacity(Ah)"]
    rows = [header, [1, 1, 0, 0], [2, 2, 1, 0], [3, 3, 1, 1], [4, 3, 0, 2]]
    path = workbook(tmp_path / "a.xls", channel=rows)
    assert table(path, "soc", reader={"name": "arbin", **options}).soc.tolist() == soc
