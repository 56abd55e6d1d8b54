"""Parquet in and out. tests/parquet/make_files.py has written the stored files with other programs."""
import json
import random
import shutil

import h5py
import pytest

from conftest import ROOT
from parquet_cells import assert_printed

STORED = ROOT / "tests/data/parquet"
READINGS = json.loads((ROOT / "tests/data/parquet.json").read_text())
TYPES = STORED / "pyarrow-plain.parquet"
SORTED = STORED / "sorted.parquet"


def reading_of(name):
    return {key: values or READINGS["pyarrow-plain"][key] for key, values in READINGS[name].items()}


def lines(result):
    return [",".join(row) for row in result.rows()]


def assert_stops(result, *words):
    assert result.status in (1, 2) and all(word in result.stderr for word in words), result.stderr


@pytest.fixture
def save(fanin, tmp_path):
    """Writes CSV text as a Parquet file, or copies the one that the same text gave before."""
    made = {}

    def write(path, text):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        if text not in made:
            made[text] = tmp_path / f"made{len(made)}.parquet"
            assert fanin("select", "-", "-o", made[text], stdin=text).status == 0
        shutil.copy(made[text], tmp_path / path)
    return write


@pytest.fixture
def rows_read(fanin, tmp_path):
    """Gives a job's count of rows, and the number that it read."""
    def run(path, condition):
        result = fanin("groupby", path, "--where", condition, "--agg", "count",
                       "--metrics", "m.json", "--overwrite")
        [rank] = json.loads((tmp_path / "m.json").read_text())["ranks"]
        return int(result.rows()[1][0]), rank["totals"].get("input_records", 0)
    return run


@pytest.mark.parametrize("name", READINGS)
def test_every_type_and_encoding(fanin, name):
    assert_printed(fanin("select", STORED / f"{name}.parquet").rows(), reading_of(name))


def test_a_result_holds_every_value(fanin):
    assert fanin("select", TYPES, STORED / "pyarrow-delta.parquet", "-o", "out.pq", ranks=3).status == 0
    expected = {name: values * 2 for name, values in reading_of("pyarrow-plain").items()}
    assert_printed(fanin("select", "out.pq").rows(), expected)


def test_a_large_result_on_any_ranks(fanin):
    assert fanin("generate", "table", "--rows", 70_000, "-o", "in.csv").status == 0
    assert fanin("select", "in.csv", "-o", "out.parquet", "--partitions", 2, ranks=3).status == 0
    query = ["--by", "id1,id4", "--agg", "sum:v3", "--agg", "max:id3", "--agg", "sum:v1*row()", "--sort"]
    expected = fanin("groupby", "in.csv", *query).rows()
    assert fanin("groupby", "out.parquet", *query, ranks=3).rows() == expected


def test_results_of_unusual_values(fanin, tmp_path):
    text = b"k,k2,n\n\xff,a,9223372036854775807\n\xff,x,9223372036854775807\n\xff,b,9223372036854775807\n"
    query = ["groupby", "-", "--by", "k", "--agg", "sum:n", "--agg", "max:k2"]
    assert fanin(*query, "-o", "out.parquet", stdin=text).status == 0
    assert fanin("select", "out.parquet").rows() == fanin(*query, stdin=text).rows()
    assert "decimal(38,0)" in fanin("schema", "out.parquet").stdout
    assert_stops(fanin("select", SORTED, "--columns", "10^38+n*0", "-o", "big.parquet"), "over 38 digits")
    assert not list(tmp_path.glob("*big*")) and not list(tmp_path.glob(".fanin*"))
    assert fanin("select", SORTED, "--where", "n>99", "--columns", "n,day", "-o", "none.parquet").status == 0
    assert lines(fanin("select", "none.parquet")) == ["n,day"]


def test_units_pass_through_a_result(fanin, tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["t"] = [59.0]
        file["t"].attrs.update(units="days since 2000-01-01", calendar="360_day")
    assert fanin("select", "in.h5", "-o", "out.parquet").status == 0
    assert lines(fanin("select", "out.parquet", "--columns", "d=date(t)")) == ["d", "2000-02-30"]
    assert fanin("select", SORTED, "--columns", "day", "-o", "out.h5").status == 0
    with h5py.File(tmp_path / "out.h5") as file:
        assert file["day"].attrs["calendar"] in ("proleptic_gregorian", b"proleptic_gregorian")
    assert lines(fanin("groupby", "out.h5", "--agg", "d=max:date(day)"))[1] == "2026-02-09"


@pytest.mark.parametrize("condition, count, read", [
    ("n>=10", 10, 10), ("n==-3 or n==15", 2, 20), ("n>99", 0, 0), ("x==0.9", 1, 10),
    ("big>9223372036854775807", 20, 20), ('name=="ü35"', 1, 10), ('name in ("n03","n29","z")', 2, 20),
    ("x in (0.9,7)", 1, 10), ("n not in (0,1)", 38, 40), ("price< -2.5", 10, 10),
    ('day<"2026-01-03"', 2, 10), ('day in ("2026-01-01","2026-02-09")', 2, 20),
    ('day<="2026-01-10T12:00"', 10, 10),
    ('time>"2026-01-02T08:00+01:00"', 8, 10), ("day==time", 1, 40), ("date(time)==day", 1, 40),
])
def test_statistics_rule_out_row_groups(rows_read, condition, count, read):
    assert rows_read(SORTED, condition) == (count, read)


def test_times_print_and_compare_as_times(fanin):
    result = fanin("groupby", SORTED, "--by", "month(day)", "--agg", "min:time", "--agg", "mean:day",
                   "then", "select", "--where", 'min_time>"2026-01-01"')
    assert lines(result)[1:] == ["2,2026-01-02T07:00:00,2026-02-05"]
    assert_stops(fanin("select", SORTED, "--where", 'day>"soon"'), "not a time")
    assert_stops(fanin("select", SORTED, "--columns", "time-day"), "different units")
    assert lines(fanin("select", STORED / "interval.parquet")) == ["span", "P14M3DT4.5S"]


def test_long_decimals_are_numbers_where_they_are_computed_with(fanin):
    names = ["decimal_18_2", "decimal_38_18", "decimal_60_0", "decimal_76_40"]
    result = fanin("select", TYPES, "--columns", ",".join(f"{name}*1" for name in names)).rows()[1:]
    written = zip(*(reading_of("pyarrow-plain")[name] for name in names))
    assert [[cell and float(cell) for cell in row] for row in result] == \
        [[float(cell) if cell else "" for cell in row] for row in written]


def test_other_nested_columns_are_refused_only_when_asked_for(fanin):
    nested = STORED / "nested.parquet"
    assert lines(fanin("select", nested, "--columns", "last,id")) == ["last,id", "5,1", "6,2"]
    for column, cause in [("ragged", "differ in length"), ("people", "list of structs"), ("tags", "a map")]:
        assert_stops(fanin("groupby", nested, "--by", column), f'column "{column}"', cause)
    assert_stops(fanin("select", STORED / "late-ragged.parquet"), "row group 1", "differ in length")


def test_files_whose_schemas_differ(fanin):
    files = [STORED / "older.parquet", STORED / "newer.parquet"]
    result = fanin("select", *files, "--columns", "id,t,note,extra,sum", ranks=2)
    assert lines(result)[1:] == ["1,1970-01-01T00:00:01.5,,,1.5",
                                 "1099511627776,1970-01-01T00:00:00.000002,late,0.5,1.5"]
    assert '"extra" is not in 1 of the files' in result.stderr
    assert_stops(fanin("select", *files, "--columns", "code"), "text in", "older.parquet", "numbers in")


def test_a_folder_as_spark_writes_it(fanin, tmp_path, save):
    for folder in ["day=2026-01-31/_zip=007/at=a%2Fb%3D",
                   "day=2026-02-01/_zip=8/at=__HIVE_DEFAULT_PARTITION__",
                   "_temporary/0/day=2026-03-01"]:
        save(f"t/{folder}/part-0.snappy.parquet", "n\n1\n")
        (tmp_path / f"t/{folder}/.part-0.snappy.parquet.crc").write_text("crc")
    (tmp_path / "t/_SUCCESS").touch()
    (tmp_path / "t/_committed_1").write_text("{}")
    for name in ["t", "t/*"]:
        assert lines(fanin("select", name, "--let", "z=_zip+1", ranks=3)) == \
            ["n,day,_zip,at,z", "1,2026-01-31,007,a/b=,8", "1,2026-02-01,8,,9"]
    assert lines(fanin("select", "t/day=2026-02-01"))[0] == "n,_zip,at"
    assert lines(fanin("groupby", "t/day=2026-02-01", "--by", "month(day)"))[1] == "2,1"
    (tmp_path / "t/_delta_log").mkdir()
    assert_stops(fanin("select", "t"), "Delta Lake")


def test_folders_that_a_filter_rules_out_are_not_read(fanin, tmp_path, save, rows_read):
    for year in range(2020, 2026):
        save(f"t/year={year}/0.parquet", "n,late\n1,5\n" if year == 2024 else "n\n1\n2\n")
    for year in (2020, 2021):
        (tmp_path / f"t/year={year}/0.parquet").write_text("rubbish")
    assert rows_read("t", "year in (2022,2025)") == (4, 4)
    assert rows_read("t", "year>2021 and late==5") == (1, 1)
    assert_stops(fanin("groupby", "t", "--by", "year"), "year=2020/0.parquet", "not Parquet")


def test_schema(fanin):
    text = " ".join(fanin("schema", TYPES).stdout.split())
    for part in ["24 rows in 1 row group", "decimal_18_2 decimal(18,2)", "point.tag.id int64",
                 "matrix int16[3][2]"]:
        assert part in text


def test_cut_off_and_misplaced_files(fanin, tmp_path):
    whole = TYPES.read_bytes()
    (tmp_path / "cut").write_bytes(whole[:-100])
    (tmp_path / "empty").touch()
    (tmp_path / "long").write_bytes(whole[:-8] + b"\xff\xff\xff\x7fPAR1")
    (tmp_path / "secret").write_bytes(whole[:-4] + b"PARE")
    for name, cause in [("cut", "cut off"), ("empty", "empty"), ("long", "damaged"), ("secret", "encrypted")]:
        assert_stops(fanin("groupby", TYPES, name), f"{name}: ", cause)
    assert_stops(fanin("select", "cut", ranks=3), "cut off")
    assert_stops(fanin("select", "-", stdin=whole), "is Parquet")
    (tmp_path / "text").write_text("PAR1,PAR2\n1,2\n")
    assert lines(fanin("select", "text")) == ["PAR1,PAR2", "1,2"]


def test_damage_to_a_page_never_changes_an_answer(fanin, tmp_path, save):
    save("good.parquet", "n\n" + "".join(f"{n * n}\n" for n in range(300)))
    whole = (tmp_path / "good.parquet").read_bytes()
    for place in random.Random(1).sample(range(40, 1000), 4):
        (tmp_path / "bad.parquet").write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1:])
        assert_stops(fanin("select", "bad.parquet"), 'bad.parquet, column "n", row group 0', "checksum")
