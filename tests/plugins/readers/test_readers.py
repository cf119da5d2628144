import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from prequent import Data, InputError, Reader, Registry
from synthetic import load, read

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


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *[(each, "cp1252") for each in ("Temperature (°C)", "Umsatz (€)", "NO2 µg/m³")],
        *[("TV+Internet", "ascii"), ("a+b-c", "ascii"), ("Temperature (°C)", "utf-8")],
        *[("売上金額の合計", "cp932"), ("收盘价格", "gbk"), ("Größe", "utf-16-le")],
    ],
)
def test_a_header_above_numbers_is_decoded(tmp_path, name, encoding):
    rows = "".join(f"2024-01-{day:02},{day}.5\r\n" for day in range(1, 29))
    (tmp_path / "a.csv").write_bytes(f"Date,{name}\r\n{rows}".encode(encoding))
    assert table(tmp_path / "a.csv", name)[name][0] == 1.5


def test_another_encoding_is_read_once_it_is_named(tmp_path):
    (tmp_path / "a.csv").write_bytes("t,y,town\n1,2,Казань\n".encode("cp1251"))
    assert "encoding" in load(Data(path=tmp_path / "a.csv", target="y"), 1, Registry()).notes[0]
    (tmp_path / "a.csv").write_bytes("t,Цена\n1,2\n".encode("cp1251"))
    with pytest.raises(InputError, match="encoding"):
        table(tmp_path / "a.csv", "Цена")
    assert len(table(tmp_path / "a.csv", "Цена", reader={"name": "csv", "encoding": "cp1251"})) == 1


FRAME = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=3), "y": [1.234, None, 3]})
RECORDS = FRAME.to_json(orient="records", date_format="iso")


@pytest.mark.parametrize(
    "text",
    [
        *(
            FRAME.to_json(orient=o, date_format="iso")
            for o in ("columns", "index", "split", "table")
        ),
        FRAME.set_index("date").to_json(date_format="iso"),
        FRAME.to_json(orient="records", lines=True, date_format="iso"),
        f'{{"meta": {{"tags": ["a"]}}, "result": {{"rows": {RECORDS}}}}}',
        '{"daily": {"time": [1704067200, 1704153600, 1704240000], "y": ["1.234", null, 3]}}',
        '[["day", "y"], ["2024-01-01", 1.234], ["2024-01-02", null], ["2024-01-03", 3]]',
    ],
)
def test_json_in_any_usual_shape_gives_the_same_table(tmp_path, text):
    (tmp_path / "a.json").write_text(text)
    frame = table(tmp_path / "a.json", "y")
    assert list(frame[frame.attrs["time"]].dt.day) == [1, 2, 3]
    np.testing.assert_array_equal(frame.y, FRAME.y)


@pytest.mark.parametrize(
    ("text", "message"),
    [(RECORDS[:-9], "not valid JSON"), ('[{"y": 1, "y": 2}]', "'y' twice"), ("3", "no list")],
)
def test_json_that_is_no_table_is_refused(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=message):
        table(tmp_path / "a.json", "y")


def test_a_zip_gives_its_one_table_up_to_the_limit(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("README.txt", "__MACOSX/._a.json", "data/a.json"):
            archive.writestr(name, RECORDS + " " * 5000)
    assert table(tmp_path / "a.zip", "y").y[0] == 1.234
    monkeypatch.setattr(Reader, "max_bytes", 4000)
    with pytest.raises(InputError, match="unpacks to more than"):
        table(tmp_path / "a.zip", "y")
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("b.csv", CLEAN)
    with pytest.raises(InputError, match=r"holds 'data/a\.json', 'b\.csv'"):
        table(tmp_path / "a.zip", "y")


def test_aligned_text_keeps_each_cell_under_its_name(tmp_path):
    (tmp_path / "a.txt").write_text(
        "Station 7, max temp\n"
        "time                max temp    rain\n"
        "2024-01-01 09:00         1.5     0.1\n"
        "2024-01-01 10:00                 0.2\n"
        "2024-01-01 11:00         3.5\n"
    )
    frame = table(tmp_path / "a.txt", "max temp", past=["rain"])
    assert list(frame.time.dt.hour) == [9, 10, 11]
    expected = [[1.5, 0.1], [np.nan, 0.2], [3.5, np.nan]]
    np.testing.assert_array_equal(frame[["max temp", "rain"]], expected)


def test_a_workbook_with_no_header_keeps_its_first_row(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["2024-01-01", "a", 1], ["2024-01-02", "a", 2]])
    assert table(path, "column 3")["column 3"].tolist() == [1, 2]


def test_percent_cells_are_read_as_shown_unless_training_read_them_as_stored(tmp_path):
    book = openpyxl.Workbook()
    for row in (["t", "y", "x"], [1, 0.07, 7], [2, 0.125, 12.5]):
        book.active.append(row)
    for _, y, x in book.active["2:3"]:
        y.number_format, x.number_format = "0.0%", '0.0"%"'
    book.save(tmp_path / "a.xlsx")
    data = Data(path=tmp_path / "a.xlsx", target="y", past="x")
    result = load(data, 0, Registry())
    assert result.panel.values.tolist() == [[7, 7], [12.5, 12.5]]
    earlier = result.layout.model_copy(update={"shown_percent": False})
    assert load(data, 0, Registry(), layout=earlier).panel.values[:, 0].tolist() == [0.07, 0.125]


@pytest.mark.parametrize("units", [True, False])
def test_an_arbin_export_goes_on_over_its_sheets(tmp_path, units):
    header = ["Test_Time(s)", "Voltage(V)", "Charge_Capacity(Ah)", "Discharge_Capacity(Ah)"]
    header = [name if units else name.partition("(")[0] for name in header]
    first, second = [header, [1, 4, 2, 0], [2, 3, 2, 1]], [header, [3, 2, 2, 2]]
    path = workbook(tmp_path / "a.xls", one=first, two=second, sums=[["Cycle", *header], [1] * 5])
    for time in ("Test_Time(s)", header[0], None):
        frame = table(path, "soc", reader="arbin", time=time, past=["Voltage(V)"])
        assert (frame.soc.tolist(), frame["Voltage(V)"].tolist()) == ([1, 0.5, 0], [4, 3, 2])
    assert "'two'" in " ".join(load(Data(path=path, target=header[1]), 1, Registry()).notes)


def test_usgs_zero_flow_is_zero_and_any_other_code_a_gap(tmp_path):
    rows = "".join(f"2024-01-0{day}\t{cell}\n" for day, cell in enumerate(["ZFl", "Nd", "2"], 1))
    (tmp_path / "a.rdb").write_text(f"datetime\tv\n20d\t14n\n{rows}")
    np.testing.assert_array_equal(table(tmp_path / "a.rdb", "v").v, [0, np.nan, 2])


def test_tsf_months_keep_their_ends_and_series_without_a_start_their_order(tmp_path):
    head = "@attribute name string\n@attribute start date\n@frequency monthly\n@data\n"
    (tmp_path / "a.tsf").write_text(f"{head}a:2024-01-31 00-00-00:1,?,3\n")
    frame = table(tmp_path / "a.tsf", "y")
    assert list(frame.time) == list(pd.date_range("2024-01-31", periods=3, freq="ME"))
    np.testing.assert_array_equal(frame.y, [1, np.nan, 3])
    (tmp_path / "a.tsf").write_text("@attribute name string\n@data\na:3,1\nb:2\n")
    panel = load(Data(path=tmp_path / "a.tsf", target="y"), 0, Registry()).panel
    assert (panel.names, panel.values[:, 0].tolist()) == (("a", "b"), [3, 1, 2])
    assert panel.independent
