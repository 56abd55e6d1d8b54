"""LAMMPS text dumps."""
import gzip
import random

import pytest

pytest_plugins = ["hdf5_fixtures"]

BOX = "ITEM: BOX BOUNDS pp pp pp\n0 10\n-1 1\n0.0e+00 2.5e+00\n"


def step(timestep, rows, columns="id type q", noun="ATOMS", above="", box=BOX, count=None):
    count = len(rows) if count is None else count
    return (f"{above}ITEM: TIMESTEP\n{timestep}\nITEM: NUMBER OF {noun}\n{count}\n{box}"
            f"ITEM: {noun} {columns}\n" + "".join(" ".join(map(str, row)) + "\n" for row in rows))


def trajectory(sizes):
    """A dump whose columns change their order from step to step, and its timestep, time, id and q."""
    generator = random.Random(1)
    text, expected = "ITEM: UNITS\nlj\n", []
    for number, size in enumerate(sizes):
        names = generator.sample(["id", "q", "element"], 3) if size else ["id"]
        atoms = [{"id": i, "q": generator.randrange(-999, 999), "element": "I"} for i in range(size)]
        text += step(100 * number, [[atom[name] for name in names] for atom in atoms], " ".join(names),
                     above=f"ITEM: TIME\n{number}.5\n")
        expected += [[str(100 * number), f"{number}.5", str(atom["id"]), str(atom["q"])] for atom in atoms]
    return text, expected


COLUMNS = ["--columns", "timestep,time,id,q"]


@pytest.mark.parametrize("line_end", ["\n", " \r\n", "\n\n"])
def test_a_cut_at_every_byte(tmp_path, fanin, line_end):
    text, expected = trajectory([0, 3, 0, 0, 12, 1, 0])
    size = (tmp_path / "in.dump").write_bytes(text.replace("\n", line_end).encode())
    # A file gets its partitions in turns, and standard output in blocks.
    for output in ([], ["-o", "out.csv"]):
        result = fanin("select", "in.dump", *COLUMNS, "--partitions", size, *output, ranks=3)
        assert result.status == 0, result.stderr
        lines = (tmp_path / "out.csv").read_text() if output else result.stdout
        assert [line.split(",") for line in lines.splitlines()[1:]] == expected


def test_steps_that_span_ranks_and_several_files(tmp_path, fanin):
    text, expected = trajectory([2, 70000, 0, *[5] * 1500, 3000])
    (tmp_path / "run.1").write_text(text)
    (tmp_path / "run.2").write_text("")
    (tmp_path / "run.10.gz").write_bytes(gzip.compress(text.encode(), 1))
    assert fanin("select", "run.*", *COLUMNS, "--partitions", 11, ranks=5).rows()[1:] == 2 * expected
    total = sum(int(row[3]) for row in expected)
    assert fanin("groupby", "-", "--agg", "sum:q", stdin=text).rows()[1] == [str(total)]


def test_boxes(tmp_path, fanin):
    tilted = "ITEM: BOX BOUNDS xy xz yz pp pp pp\n-1 12 2\n0 10.5 -1\n0 10 0.5\n"
    general = "ITEM: BOX BOUNDS abc origin pp pp pp\n1 2 3 4\n5 6 7 8\n9 10 11 12\n"
    (tmp_path / "a").write_text(step(0, [[0.5]], "xs") + step(1, [[0.5]], "xs", box=tilted))
    (tmp_path / "b").write_text(step(2 ** 40, [[1]], "x", box=general))
    assert fanin("select", "a", "--columns", "xlo+xs*(xhi-xlo),ylo,yhi,zhi,xy,xz,yz").rows()[1:] == [
        "5 -1 1 2.5 0 0 0".split(), "5 0 10 10 2 -1 0.5".split()]
    assert fanin("select", "b", "--columns", "avecy,cvecx,originy").rows()[1] == ["2", "9", "8"]
    assert fanin("select", "b").rows() == [["timestep", "x"], [str(2 ** 40), "1"]]


def test_entries_grids_and_the_schema(tmp_path, query, fanin):
    (tmp_path / "local").write_text("\ufeff" + step(0, [[1, 1.5, "-nan"], [2, 2, 4]], "index c_b[1] c_b[2] ",
                                                    "ENTRIES", "ITEM: UNITS\nreal\n"))
    (tmp_path / "grid").write_text(f"ITEM: TIMESTEP\n5\n{BOX}ITEM: DIMENSION\n3\nITEM: GRID SIZE nx ny nz\n"
                                   "2 1 1\nITEM: GRID CELLS f_1:grid:data\n1\n2\n")
    assert query("local --agg sum:c_b[1]*2 --agg mean:c_b[2]") == ["7,4"]
    assert fanin("select", "grid").rows() == [["timestep", "f_1:grid:data"], ["5", "1"], ["5", "2"]]
    schema = fanin("schema", "local").stdout
    assert "2 entries at timestep 0\nunits: real\n" in schema and "number  c_b[1]\n" in schema


ROWS = [[i, 1, 0.25] for i in range(50)]
FIRST = step(0, ROWS)
SECOND = step(500, ROWS)


@pytest.mark.parametrize("rest, message", [
    (SECOND[:-10], "line 60: the step at timestep 500 is cut off: it has 49 of its 50 atoms"),
    (SECOND[:-200] + SECOND, "line 60: the step at timestep 500 is cut off: it has 30 of its 50 atoms"),
    (SECOND[:-16], "timestep 500 is cut off: it ends inside row 49 of 50"),
    (SECOND[:-2] + SECOND, "timestep 500 is cut off: it ends inside row 50 of 50"),
    (SECOND[:-2], "timestep 500 is cut off: its last row, \"49 1 0.2\", may lack digits"),
    (SECOND[:50], "timestep 500 is cut off: the file ends in its header"),
    (SECOND[:19] + SECOND, "starts another step, so this one is cut off"),
    (step(500, ROWS, count=49), "timestep 500 has 50 rows, but its header counts 49 atoms"),
    (step(500, ROWS[:1], count=0), "timestep 500 has 1 rows, but its header counts 0 atoms"),
    (step(500, [[1, 2]]), "line 69, in the step at timestep 500: the row has 2 fields"),
    (step(500, [[1, 2, "x"]]), 'column "q": "x" is not a number'),
    (step(500, [[1, 2]], "id type"), 'the step at timestep 500 has no column "q"'),
], ids=range(12))
def test_faults_name_their_step(tmp_path, refusal, rest, message):
    (tmp_path / "in.dump").write_text(FIRST + rest)
    assert message in refusal("in.dump --agg sum:q --partitions 9", ranks=3)


def test_what_else_is_refused_and_what_is_not(tmp_path, query, refusal):
    (tmp_path / "a").write_text("ITEM: UNITS\nlj\nITEM: TIME\n0\n" + FIRST[:-1])
    (tmp_path / "b").write_text("ITEM: UNITS\nmetal\n" + SECOND)
    (tmp_path / "log").write_text("Step Temp\n0 1\n")
    (tmp_path / "c.gz").write_bytes(gzip.compress((FIRST + SECOND[:-10]).encode()))
    assert query("a --agg sum:id") == ["1225"]  # Only the last column may lack digits.
    assert query("b --skip 11 --no-header --agg sum:c1") == ["1225"]
    assert 'is in the units "metal", but the first is in "lj"' in refusal("a b --agg count")
    assert 'timestep 0 has no "time"' in refusal("a c.gz --agg max:time")
    assert "log is not a LAMMPS dump" in refusal("a log --agg count")
    assert "the first 59 lines" in refusal("c.gz --agg count")
    assert "--bad-rows does not apply" in refusal("a --agg count --bad-rows bad.csv")
