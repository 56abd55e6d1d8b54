"""Expressions on real files. The language itself is tested in tests/table/expression."""
import datetime

import cftime
import h5py
import numpy as np
import pytest

CELLS = "id,a,b,size\n007,1,1.0,2048\n7,2,3,n/k\nNA,NA,4,512\n123.0,5,5,\n"


@pytest.mark.parametrize("options, keys", [
    (["--where", 'id=="007"', "--by", "id"], ["007"]),
    (["--where", "id==7", "--by", "id"], ["007", "7"]),
    (["--where", 'id=="NA" or contains(id,".")', "--by", "id"], ["123.0", "NA"]),
    (["--where", "a==b", "--by", "id"], ["007", "123.0"]),
    (["--where", "text(a)==text(b)", "--by", "id"], ["123.0"]),
    (["--where", 'size==""', "--by", "id"], ["123.0"]),
    (["--let", "k=if(b<4,id,size)", "--by", "k"], ["", "007", "512", "7"]),
    (["--let", "kb=size/1024", "--where", 'size!="n/k"', "--by", "bin(kb,0.25)"], ["0.5", "2"]),
    (["--let", "one=if(id==7,if(a==1,1,1.0),0)", "--by", "one"], ["", "0", "1"]),
])
def test_text_cells_are_read_as_they_are_used(fanin, options, keys):
    rows = fanin("groupby", "-", *options, "--agg", "count", stdin=CELLS).rows()
    assert sorted(row[0] for row in rows[1:]) == keys


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_fault_names_its_line_after_rows_were_dropped(fanin, tmp_path, ranks):
    lines = [f"{i};2026-01-31;1" for i in range(5000)]
    lines[10] = "10;never;none"
    lines[4321] = "4321;02.01.2026;1,5"
    (tmp_path / "log.csv").write_text("\n".join(["n;when;x", *lines, ""]))
    common = ["groupby", "log.csv", "--partitions", 4, "--where", "n%10!=0", "--let", "m=month(when)"]
    for aggregate, words in [("sum:m", '"02.01.2026"'), ("sum:x", "--decimal-comma")]:
        result = fanin(*common, "--agg", aggregate, ranks=ranks)
        assert (result.status, result.stdout) == (1, "")
        assert "log.csv, line 4323" in result.stderr and words in result.stderr


@pytest.mark.parametrize("where, status", [("a+*b", 2), ("a+nope", 1)])
def test_a_mistake_is_shown_once_with_a_caret(fanin, tmp_path, where, status):
    (tmp_path / "in.csv").write_text(CELLS)
    result = fanin("groupby", "in.csv", "--where", where, "--agg", "count", ranks=2)
    assert result.status == status
    assert result.stderr.count(f"\n  {where}\n    ^") == 1


@pytest.mark.filterwarnings("ignore::cftime.CFWarning")
def test_calendars_agree_with_cftime(fanin, tmp_path):
    random = np.random.default_rng(5)
    expected = []
    calendars = ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"]
    for i, calendar in enumerate(calendars):
        units = f"hours since {1570 + 5 * i}-02-28 06:30"
        hours = np.append(random.integers(-2 * 10**7, 2 * 10**7, 1000), np.arange(0, 250000, 151)) + 0.25
        with h5py.File(tmp_path / f"{calendar}.nc", "w") as file:
            file["n"] = len(expected) + np.arange(len(hours))
            file["time"] = hours
            file["time"].attrs.update(units=units, calendar=calendar)
        expected += [[t.year, t.month, t.day, t.hour, t.minute, t.dayofyr,
                      cftime.date2num(t, "seconds since 1970-01-01", calendar)]
                     for t in cftime.num2date(hours, units, calendar)]
    parts = ["year", "month", "day", "hour", "minute", "dayofyear", "epoch"]
    lets = [word for part in parts for word in ("--let", f"{part}={part}(time)")]
    rows = fanin("groupby", "*.nc", *lets, "--by", ",".join(["n", *parts]), "--agg", "count", "--sort").rows()
    assert [[int(cell) for cell in row[1:8]] for row in rows[1:]] == expected


def test_written_times_agree_with_python(fanin, tmp_path):
    random = np.random.default_rng(6)
    forms = ["%Y-%m-%dT%H:%M:%S%z", "%Y/%m/%d %H:%M:%S %z", "%a, %d %b %Y %H:%M:%S %z",
             "%B %d, %Y %I:%M:%S %p %z", "%d/%b/%Y:%H:%M:%S %z", "%a %b %e %H:%M:%S %z %Y"]
    zones = [datetime.timezone(datetime.timedelta(minutes=15 * (i % 97 - 48))) for i in range(1500)]
    times = [datetime.datetime.fromtimestamp(int(random.integers(-10**10, 10**10)), zone) for zone in zones]
    lines = [f"{n}|{time.strftime(forms[n % len(forms)])}\n" for n, time in enumerate(times)]
    (tmp_path / "log.txt").write_text("n|t\n" + "".join(lines))
    parts = ["epoch", "weekday", "dayofyear", "hour", "minute"]
    lets = [word for part in parts for word in ("--let", f"{part}={part}(t)")]
    keys = ",".join(["n", *parts])
    rows = fanin("groupby", "log.txt", *lets, "--by", keys, "--agg", "count", "--sort").rows()
    assert [[int(cell) for cell in row[1:6]] for row in rows[1:]] == [
        [t.timestamp(), t.weekday(), t.timetuple().tm_yday, t.hour, t.minute] for t in times]


@pytest.mark.parametrize("ranks", [1, 3])
def test_float32_thresholds_and_bins_agree_with_numpy(fanin, tmp_path, ranks):
    values = (np.random.default_rng(7).integers(-30000, 30000, 20000) / 100).astype("f4")
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["t"] = values
    edges = np.arange(-3000, 3001) / 10
    kept = values[np.abs(values) >= np.float32(25.3)]
    positions = np.searchsorted(edges.astype("f4"), kept, "right") - 1
    bins, counts = np.unique(edges[positions], return_counts=True)
    rows = fanin("groupby", "in.h5", "--where", "abs(t)>=25.3", "--by", "bin(t,0.1)", "--agg", "count",
                 "--sort", "--partitions", 4, ranks=ranks).rows()
    assert [(float(edge), int(count)) for edge, count in rows[1:]] == list(zip(bins, counts))


JOBS = """JobID|Start|Elapsed|MaxRSS|AllocTRES
1|2026-11-30T10:00:00|23:00:00|6044K|cpu=4,gres/gpu=2
2|Unknown|00:00:00|0|
3|2026-12-03T08:00:00|1-01:00:00|39503310K|cpu=16
10|None|10-00:00:00||cpu=1
"""


@pytest.mark.parametrize("where, jobs", [
    ('Start>="2026-12-01"', ["3"]),
    ('Start<"1 Dec 2026"', ["1"]),
    ('Elapsed>"24:00:00"', ["3", "10"]),
    ('MaxRSS<"1G"', ["1", "2"]),
    ('bytes(max(MaxRSS,"10M"))==10*2^20', ["1", "2"]),
    ('number(field(AllocTRES,"cpu"))>=4 and JobID not in (1,2)', ["3"]),
])
def test_slurm_accounts_are_compared_by_meaning(fanin, where, jobs):
    rows = fanin("groupby", "-", "--where", where, "--by", "JobID", "--agg", "count", "--sort",
                 stdin=JOBS).rows()
    assert [row[0] for row in rows[1:]] == jobs


def test_a_literal_beside_a_float32_attribute_is_rounded(fanin, tmp_path):
    with h5py.File(tmp_path / "t.h5", "w") as file:
        file["x"] = [1]
        file.attrs.create("single", 25.3, dtype="f4")
        file.attrs.create("pair", [0.1, 0.7], dtype="f4")
        file.attrs["double"] = 2.0 ** 30
    tests = 'x,attr("single")>=25.3,attr("pair")[x]==0.7,attr("double")<1073741825,bin(attr("pair")[1],0.1)'
    assert fanin("select", "t.h5", "--columns", tests).rows()[1] == ["1", "1", "1", "1", "0.7"]


def test_hypot_takes_any_number_of_sides(fanin):
    result = fanin("select", "-", "--columns", "hypot(a,b,c)", stdin="a,b,c\n3,4,12\n3,4,\n")
    assert [row[0] if row else "" for row in result.rows()[1:]] == ["13", ""]
