"""A folder of Parquet files loads as the same rows do in memory, whole or in partitions."""

import datetime as dt
import json
import os
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from prequent import Data, InputError, Loader, Reader, Request
from prequent.discovery.identity import identity
from prequent_loaders.clock import slots
from prequent_loaders.folder import partitions, sharing

KEYS = {"series": "id", "time": "day"}


@pytest.fixture(autouse=True)
def small_partitions(monkeypatch):
    monkeypatch.setattr(partitions, "PARTITION_ROWS", 130)


def sales(series=8, steps=60, freq="D", start="2024-01-01", prefix="s"):
    names = [f"{prefix}{each:02}" for each in range(series)]
    days = pd.date_range(start, periods=steps, freq=freq).as_unit("us")
    y = np.random.default_rng(series).integers(30, 90, series * steps).astype(float)
    return pd.DataFrame({"id": np.repeat(names, steps), "day": days.tolist() * series, "y": y})


def sent(value):
    return pickle.loads(pickle.dumps(value))  # noqa: S301


def write(path, table, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(table, pd.DataFrame):
        table = pa.Table.from_pandas(table, preserve_index=False)
    pq.write_table(table, path, **options)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "sales"


@pytest.fixture
def saved(folder):
    """Write a frame in files of so many rows."""

    def run(frame, rows=120, **options):
        for at, first in enumerate(range(0, len(frame), rows)):
            write(folder / f"part-{at}.parquet", frame.iloc[first : first + rows], **options)

    return run


@pytest.fixture
def opened(registry, folder):
    def run(horizon=2, layout=None, passes=None, path=folder, **keys):
        def each(work, items):
            """As on a cluster, and with results that were stored."""
            assert identity([work, items]) == identity(sent([work, items]))
            (passes if passes is not None else []).append(len(items))
            results = [sent(work)(item) for item in items]
            json.dumps(results, default=np.ndarray.tolist)
            return results

        data = Data(**{"path": str(path), "target": "y", **keys})
        request = Request(data, horizon, registry, None, layout, each)
        return registry.build(Loader, "table").load(request)

    return run


def assert_same(dataset, expected):
    """Up to the order of the series."""
    panel, other = dataset.panel, expected.panel
    assert sorted(panel.names) == list(other.names)
    order = np.argsort(panel.names)
    panel = panel.stretches(panel.starts[order], panel.lengths[order])
    pd.testing.assert_index_equal(panel.times, other.times)
    for name in ("lengths", "values", "known", "calendar", "static"):
        np.testing.assert_array_equal(getattr(panel, name), getattr(other, name), name)
    for name in ("columns", "known_columns", "static_columns", "periods", "indicators", "keys"):
        assert getattr(panel, name) == getattr(other, name)
    assert dataset.layout.model_dump(exclude={"readings"}) == expected.layout.model_dump(
        exclude={"readings"}
    )
    for name, extent in expected.layout.readings.items():
        assert dataset.layout.readings[name][:2] == extent[:2]


@pytest.fixture
def alike(saved, opened, loaded):
    """Load a frame from a folder, in partitions, and check that against memory."""

    def run(frame, rows=120, notes=True, **keys):
        saved(frame, rows)
        dataset, expected = opened(**KEYS | keys), loaded(frame, **KEYS | keys)
        assert len(dataset.partitions) > 1
        assert_same(dataset, expected)
        if notes:
            assert sorted(dataset.notes) == sorted(expected.notes)
        return dataset

    return run


def test_a_small_folder_gives_what_one_file_gives(saved, opened, tmp_path):
    frame = sales(3).rename(columns={"id": "unique_id", "day": "ds"})
    frame.loc[7, "y"] = np.nan
    saved(frame, 50)
    write(tmp_path / "one.parquet", frame)
    dataset, file = opened(), opened(path=tmp_path / "one.parquet")
    assert len(dataset.partitions) == 1
    assert (dataset.panel.digest, dataset.layout) == (file.panel.digest, file.layout)
    assert dataset.notes == file.notes


@pytest.mark.parametrize(("rows", "group"), [(25, None), (120, None), (1000, 70), (1000, None)])
def test_partitions_have_one_size_whatever_the_files(saved, opened, loaded, rows, group):
    saved(frame := sales(9), rows, row_group_size=group)
    dataset = opened(series="id", passes=(passes := []))
    assert sorted(len(load().names) for load in dataset.partitions) == [2, 2, 2, 3]
    assert len(passes) == 2
    assert_same(dataset, loaded(frame, series="id"))
    assert dataset.notes == loaded(frame, series="id").notes


def test_series_spread_over_all_files_are_gathered(alike):
    frame = sales().sort_values("day", kind="stable").assign(store=lambda f: f["id"].str[-1] > "3")
    frame.loc[frame["day"] > "2024-02-10", "id"] += " "
    alike(frame, 50, series=["store", "id"])


def test_series_that_are_spread_too_widely_are_refused_early(saved, opened, monkeypatch):
    monkeypatch.setattr(sharing, "MOST_READS", 5)
    saved(sales(100, 20).sort_values("day"), 100)
    with pytest.raises(InputError, match=r"more than 5 times. Write it again sorted by 'id'"):
        opened(**KEYS, passes=(passes := []))
    assert passes == [6]


def test_one_series_is_read_whole_in_the_order_of_the_files(saved, opened):
    saved(pd.DataFrame({"y": np.arange(600.0)}), 50)
    (load,) = opened(horizon=0).partitions
    assert load().values[:, 0].tolist() == list(range(600))


def test_a_file_past_the_limit_is_split(folder, opened, loaded, monkeypatch):
    write(path := folder / "all.parquet", sales(), row_group_size=100)
    assert len(opened(path=path, **KEYS).partitions) == 1
    monkeypatch.setattr(Reader, "max_bytes", path.stat().st_size - 1)
    dataset = opened(path=path, **KEYS)
    assert len(dataset.partitions) == 4
    assert_same(dataset, loaded(sales(), **KEYS))


def test_many_columns_make_fewer_rows_a_partition(alike):
    names = [f"x{each}" for each in range(17)]
    assert len(alike(sales().assign(**dict.fromkeys(names, 1.0)), past=names).partitions) == 8


def test_a_partition_is_named_by_its_files_and_refuses_changed_ones(saved, opened, folder):
    saved(sales().assign(batch=dt.datetime(2024, 5, 1)))
    keys = KEYS | {"where": {"batch": dt.datetime(2024, 5, 1)}}
    before = opened(**keys).partitions
    assert identity(sent(before)) == identity(before)
    status = (path := folder / "part-0.parquet").stat()
    path.write_bytes(path.read_bytes())
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    pairs = zip(before, opened(**keys).partitions, strict=True)
    assert [identity(one) == identity(other) for one, other in pairs] == [False, True, True, True]
    with pytest.raises(InputError, match=r"part-0.parquet has changed"):
        before[0]()
    (folder / "part-1.parquet").unlink()
    with pytest.raises(InputError, match=r"part-1.parquet has changed or gone"):
        before[1]()


def test_a_table_too_large_to_join_is_refused(saved, opened, monkeypatch):
    saved(sales())
    monkeypatch.setattr(slots, "MAX_SLOTS", 300)
    dataset = opened(**KEYS)
    assert dataset.partitions[0]().names == ("s00", "s01")
    with pytest.raises(InputError, match="take 496 steps"):
        _ = dataset.panel


def test_the_typed_table_is_read_whole_within_the_limits(saved, registry, folder, monkeypatch):
    saved(frame := sales())
    loader, data = registry.build(Loader, "table"), Data(path=str(folder), target="y", **KEYS)
    pd.testing.assert_frame_equal(
        loader.read(Request(data, 2, registry)), loader.read(Request(data, 2, registry, frame))
    )
    monkeypatch.setattr(Reader, "max_cells", 1000)
    with pytest.raises(InputError, match="480 rows of 3 columns"):
        loader.read(Request(data, 2, registry))
    some = data.model_copy(update={"where": {"id": ["s01", "s06"]}})
    assert len(loader.read(Request(some, 2, registry))) == 120


def test_categories_are_those_of_the_whole_table(alike):
    frame = sales().assign(promo="none", size=lambda f: np.where(f["id"] < "s06", "1", "XL"))
    frame.loc[[5, 400], "promo"] = ["tv", None]
    frame.loc[frame["id"] == "s07", "size"] = "XS"
    panel = alike(frame, known="promo", static="size", calendar="weekday").partitions[1]()
    assert panel.known_columns == ("promo=", "promo=none", "promo=tv")
    assert panel.static_columns == ("size=1", "size=XL", "size=XS")


@pytest.mark.parametrize("keys", [{"gaps": "zero"}, {"frequency": "2W", "resample": "sum"}])
@pytest.mark.parametrize("end", [None, "2024-03-17"])
def test_zeros_run_to_the_last_date_of_the_whole_table(alike, keys, end):
    frame = sales(12, 90).sample(frac=0.6, random_state=0).sort_values(["id", "day"])
    early, late = frame["id"] < "s04", frame["id"] > "s08"
    frame = frame[
        ~(early & (frame["day"] > "2024-03-01")) & ~(late & (frame["day"] < "2024-01-10"))
    ]
    dataset = alike(frame, notes="gaps" in keys, end=end, **keys)
    assert dataset.panel.times[dataset.panel.ends].nunique() == 1


def test_only_times_that_are_closed_everywhere_leave_the_clock(alike):
    frame = sales(8, 70)
    weekday = frame["day"].dt.day_of_week
    shut = (weekday == 2) | ((weekday == 3) & (frame["id"] < "s06"))
    dataset = alike(frame[~shut])
    assert np.isfinite(dataset.panel.values).sum() == (~shut).sum()
    assert dataset.panel.periods == (6,)


def test_a_holiday_on_which_one_series_traded_stays_for_all(alike):
    frame = sales(freq="B")
    frame = frame[(frame["day"] != "2024-01-15") | (frame["id"] == "s07")]
    alike(frame, holidays="NYSE", frequency="B")


def test_clocks_that_differ_must_be_settled(alike, saved, opened):
    frame = pd.concat([sales(4), sales(4, freq="W", prefix="t")])
    saved(frame)
    with pytest.raises(InputError, match=r"W-SUN for 't00'.* Set `data.frequency`"):
        opened(**KEYS)
    alike(frame, frequency="D", notes=False)


def test_weeks_may_end_on_different_days(alike):
    alike(pd.concat([sales(4, freq="W-MON", prefix="t"), sales(4, freq="W")]))


def test_notes_count_and_name_what_is_true_of_all(alike):
    frame = sales(60, 10)
    frame.loc[[3, 4, 205, 594], "y"] = np.nan
    frame.loc[frame["id"].between("s10", "s39"), "y"] = np.nan
    frame = frame[(frame["id"] < "s48") | (frame["day"] < "2024-01-07")]
    notes = alike(pd.concat([frame, frame.iloc[[0, -1]]])).notes
    assert "Rows that repeat another exactly are counted once: 2." in notes


def test_partitions_that_the_run_leaves_empty_are_dropped(alike):
    frame = pd.concat([sales(4, start="2020-01-01"), sales(prefix="t")])
    frame["kind"] = np.where(frame["id"].isin(["t00", "t01", "t03"]), 1, 2)
    assert len(alike(frame, start="2024-01-01", where={"kind": 2}).panel.names) == 5


def test_dates_that_one_partition_leaves_open_are_settled_by_another(alike):
    frame = pd.concat([sales(4), sales(130, 2, start="2024-02-03", prefix="t")])
    alike(frame.assign(day=frame["day"].dt.strftime("%d/%m/%Y")), notes=False)


def test_error_codes_are_judged_by_the_whole_table(alike, saved, opened):
    frame = sales()
    frame.loc[[3, 9], "y"] = -200
    saved(frame)
    with pytest.raises(InputError, match=r"part-0.parquet, row 3 .* looks like a code"):
        opened(**KEYS)
    frame.loc[360:, "y"] = np.linspace(-300, 300, 120)
    alike(frame)
    saved(sales().assign(y=lambda f: f["y"].mask(f.index.isin([3, 400]), -999)))
    with pytest.raises(InputError, match="-999 under 'y' looks like a code"):
        opened(**KEYS)


@pytest.mark.parametrize("by", ["id", "day"])
def test_a_bad_cell_is_refused_with_its_own_file_and_row(saved, opened, by):
    frame = sales().astype({"y": str}).sort_values(by, kind="stable", ignore_index=True)
    frame.loc[307, "y"] = "twelve"
    saved(frame, 100)
    with pytest.raises(InputError, match=r"part-3.parquet, row 7 \(from 0\): 'twelve'"):
        opened(**KEYS)


def test_a_newer_folder_is_read_by_the_saved_layout(alike, loaded, opened):
    keys = KEYS | {"known": "promo"}
    layout = loaded(sales(2).assign(promo=["tv", "none"] * 60), **keys).layout
    frame = sales().assign(promo="none")
    frame.loc[[9, 400], "promo"] = ["radio", "print"]
    assert alike(frame, layout=layout, **keys).layout == layout
    with pytest.raises(InputError, match="fitted on steps of one hour"):
        opened(layout=layout.model_copy(update={"frequency": "h"}), **keys)


@pytest.mark.parametrize("rows", [130, 10_000])
@pytest.mark.lowest
def test_hive_keys_stay_text(folder, opened, monkeypatch, rows):
    monkeypatch.setattr(partitions, "PARTITION_ROWS", rows)
    regions = ["north", "north", "__HIVE_DEFAULT_PARTITION__", "south", "south", "south"]
    for region, store in zip(regions, ["007", "7", "a%2Fb", "x%20y", "1.0", "NA"], strict=True):
        write(folder / f"Region={region}/store={store}/000000_0", sales(1)[["day", "y"]])
    assert sorted(opened(series="store").panel.names) == ["007", "1.0", "7", "NA", "a/b", "x y"]
    assert "/a/b" in opened(series=["region", "store"]).panel.names
    (folder / "Region=south/store=7/damaged.parquet").parent.mkdir()
    (folder / "Region=south/store=7/damaged.parquet").write_text("never opened")
    panel = opened(series="store", static="region", where={"region": "north"}).panel
    assert (panel.names, panel.static_columns) == (("007", "7"), ("region=north",))
    with pytest.raises(InputError, match="Did you mean 'north'"):
        opened(series="store", where={"region": "nort"})


def test_a_hive_key_may_be_the_time(folder, opened, loaded):
    frame = sales(20, 16, freq="h")
    pq.write_to_dataset(pa.table(frame.astype({"day": str})), folder, ["day"])
    dataset = opened(series="id")
    assert len(dataset.partitions) > 1
    assert_same(dataset, loaded(frame, series="id"))


def test_what_writers_leave_beside_the_data_is_passed_over(folder, saved, opened, loaded):
    saved(frame := sales())
    for name in ("_SUCCESS", ".part-0.parquet.crc", "README.md", "notes", "_metadata", "old.csv"):
        (folder / name).write_text("id,day,y\n")
    (folder / "failed.parquet").touch()
    write(folder / "_temporary/0/part-0.parquet", frame.assign(y=0.0))
    write(folder / "nested/deeper/none.parquet", pa.table({"other": pa.array([], pa.int8())}))
    (folder / "part-3.parquet").rename(folder / "nested/deeper/last.PARQUET")
    dataset = opened(**KEYS)
    assert_same(dataset, loaded(frame, **KEYS))
    assert dataset.notes[:2] == (
        "Files that are not Parquet are left out: 'old.csv'.",
        "Files that have no bytes are left out: 'failed.parquet'.",
    )


@pytest.mark.lowest
def test_files_may_differ_in_types_and_letter_case(folder, opened, loaded):
    frame = sales().assign(x=lambda f: f["y"].where(f.index >= 120))
    kinds = [
        {"id": pa.string(), "day": pa.date32(), "y": pa.int16()},
        {"ID": pa.large_string(), "Day": pa.timestamp("ns"), "Y": pa.float32(), "X": pa.int64()},
        {"y": pa.float64(), "x": pa.float64(), "id": pa.string(), "day": pa.timestamp("ms")},
        {"id": pa.string(), "day": pa.timestamp("us"), "y": pa.string(), "x": pa.uint8()},
    ]
    for at, kind in enumerate(kinds):
        own = pa.table(frame.iloc[120 * at :][:120])
        columns = {name: own[name.lower()].cast(each) for name, each in kind.items()}
        write(folder / f"{at}.parquet", pa.table(columns))
    dataset = opened(past="x", **KEYS)
    assert_same(dataset, loaded(frame, past="x", **KEYS))
    assert dataset.notes[0].startswith("There is no column 'x' in 0.parquet")


@pytest.mark.parametrize(
    "indexed",
    [
        lambda frame: frame.set_index(["id", "day"]),
        lambda frame: frame.set_index("day").rename_axis(None).tz_localize("Asia/Tokyo"),
        lambda frame: frame.set_index("day").to_period("D"),
        lambda frame: frame.sample(frac=1, random_state=0),
    ],
)
@pytest.mark.lowest
def test_a_pandas_index_is_read_as_in_one_file(folder, opened, tmp_path, indexed):
    frame = indexed(sales())
    frame.to_parquet(tmp_path / "one.parquet")
    folder.mkdir()
    for first in range(0, 480, 120):
        frame.iloc[first : first + 120].to_parquet(folder / f"{first}.parquet")
    assert_same(opened(series="id"), opened(series="id", path=tmp_path / "one.parquet"))


def test_an_index_that_only_counts_is_a_column(folder, opened):
    folder.mkdir()
    for first in (10, 20):
        index = pd.RangeIndex(first, first + 10, 2, name="step")
        pd.DataFrame({"y": 1.0}, index).to_parquet(folder / f"{first}.parquet")
    assert opened().panel.times.tolist() == list(range(10, 34, 2))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("z.parquet", sales(1)[["id", "day"]], "no column 'y' in z.parquet"),
        ("z.parquet", sales(1)[["day", "y"]], "no column 'id' in z.parquet"),
        ("z.parquet", sales(1).assign(day=1), "'day' holds timestamp.* and int64 in z.parquet"),
        ("z.parquet", "PAR1 cut short", "z.parquet is not a readable Parquet file"),
        ("000001_0", "PAR1 cut short", "000001_0 is not a readable Parquet file"),
        ("_delta_log/0.json", "{}", "table of Delta"),
        ("inner/_delta_log/0.json", "{}", "table of Delta"),
        ("metadata/v1.metadata.json", "{}", "table of Iceberg"),
    ],
)
def test_a_folder_that_would_mislead_is_refused(folder, saved, opened, name, content, message):
    saved(sales())
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        (folder / name).write_text(content)
    else:
        write(folder / name, content)
    with pytest.raises(InputError, match=message) as caught:
        opened(**KEYS)
    assert caught.value.key == ("data", "path")


def test_a_folder_with_no_parquet_file_suggests_a_pattern(folder, opened):
    folder.mkdir()
    with pytest.raises(InputError, match="holds no Parquet file"):
        opened()
    sales(1).to_csv(folder / "a.tsv")
    with pytest.raises(InputError, match=r"pattern such as .*sales.\*\.tsv"):
        opened()


def test_a_pattern_still_makes_each_file_a_series(folder, saved, opened):
    saved(sales(2), 60)
    assert opened(path=folder / "*.parquet").panel.names == ("part-0", "part-1")


def test_steps_with_no_row_count_towards_the_size_of_a_partition(alike):
    frame = sales(40)
    dataset = alike(frame[frame["day"].dt.day % 7 == 1], gaps="zero", frequency="D")
    assert {len(load().names) for load in dataset.partitions} == {2}


def test_a_wide_table_is_split_by_its_rows(saved, opened, loaded):
    frame = sales(16, 30).pivot_table("y", "id", "day").rename(columns=lambda day: f"{day:%F}")
    saved(frame := frame.reset_index(), 5)
    dataset = opened(wide=True, series="id")
    assert len(dataset.partitions) > 1
    assert_same(dataset, loaded(frame, wide=True, series="id"))
    assert_same(opened(wide=True), loaded(frame, wide=True))


def test_a_stamp_may_be_spread_over_keys_and_columns(folder, opened, loaded):
    frame = sales(4, 96, "h", "2024-01-30")
    parts = {name: getattr(frame["day"].dt, name) for name in ("year", "month", "day", "hour")}
    table = pa.table(frame.assign(**parts, unused="text"))
    pq.write_to_dataset(table, folder, ["year", "month"])
    dataset = opened(series="id")
    assert len(dataset.partitions) > 1
    assert_same(dataset, loaded(frame.rename(columns={"day": "year"}), series="id"))


def test_long_texts_are_read_only_within_the_limit(saved, opened, monkeypatch):
    saved(sales(2).assign(remark=[f"{each:1000}" for each in range(120)]))
    monkeypatch.setattr(Reader, "max_bytes", 50_000)
    with pytest.raises(InputError, match="hold no long texts"):
        opened(known="remark", **KEYS)


def test_a_column_of_text_that_is_blank_has_one_note(alike):
    frame = sales().assign(promo=lambda f: f["id"].where(f["id"] > "s05", "none"))
    frame = frame[frame["day"] != "2024-01-09"]
    notes = alike(frame, known="promo", gaps="zero", notes=False).notes
    assert [note[:34] for note in notes if "blank" in note] == [
        "'promo' is blank beside 8 readings"
    ]
