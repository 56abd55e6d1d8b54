"""Expressions on real files. The language itself is tested in tests/table/expression."""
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
    lines[4321] = "4321;31.01.2026;1,5"
    (tmp_path / "log.csv").write_text("\n".join(["n;when;x", *lines, ""]))
    common = ["groupby", "log.csv", "--partitions", 4, "--where", "n%10!=0", "--let", "m=month(when)"]
    for aggregate, words in [("sum:m", '"31.01.2026"'), ("sum:x", "--decimal-comma")]:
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
        expected += [[t.year, t.month, t.day, t.hour] for t in cftime.num2date(hours, units, calendar)]
    parts = ["year", "month", "day", "hour"]
    lets = [word for part in parts for word in ("--let", f"{part}={part}(time)")]
    rows = fanin("groupby", "*.nc", *lets, "--by", ",".join(["n", *parts]), "--agg", "count", "--sort").rows()
    assert [[int(cell) for cell in row[1:5]] for row in rows[1:]] == expected
