"""A table saved again in another way gives the same answer, or a message that names the cause."""
import csv
import gzip
import io

import pytest

from conftest import prints_quietly

HEADER = ["region", "note", "price", "units"]
ROWS = [[["north", "south, far", 'the "west"'][i % 3], f"note {i}", f"{1000 + i}.25", str(i % 7)]
        for i in range(300)]
QUERY = ["--by", "region", "--agg", "count", "--agg", "sum:price", "--agg", "max:units", "--sort"]
ANSWER = [["north", 100, 114875, 6], ["south, far", 100, 114975, 6], ['the "west"', 100, 115075, 6]]


def saved(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def with_prices(change, **dialect):
    return saved([HEADER, *([region, note, change(price), units] for region, note, price, units in ROWS)],
                 **dialect)


def answer(result):
    return [[key, *map(float, numbers)] for key, *numbers in result.rows()[1:]]


SAME = {
    "plain": saved(),
    "semicolons": saved(delimiter=";"),
    "tabs": saved(delimiter="\t"),
    "bars": saved(delimiter="|"),
    "blanks": saved(delimiter=" "),
    "crlf": saved(lineterminator="\r\n"),
    "cr": saved(lineterminator="\r"),
    "quotes everywhere": saved(quoting=csv.QUOTE_ALL),
    "byte-order mark": "\ufeff" + saved(),
    "title": "Price by region, 2026\n\n" + saved(),
    "padded title": "Prices,,,\n,,,\n" + saved(),
    "blank rows": saved(lineterminator="\n\n"),
    "bare separators at the end": saved() + ",,,\n,,,\n",
    "other case": saved([[name.upper() for name in HEADER], *ROWS]),
    "reordered": saved(row[::-1] for row in [HEADER, *ROWS]),
    "trailing separator": saved(lineterminator=",\n"),
}
DECIMAL_COMMAS = with_prices(lambda price: price.replace(".", ","), delimiter=";")
REFUSED = {
    "decimal commas": (DECIMAL_COMMAS, "--decimal-comma"),
    "quoted decimal commas": (with_prices(lambda price: price.replace(".", ",")), "--decimal-comma"),
    "thousands separators": (with_prices(lambda price: f"{float(price):,}"), "thousands"),
    "unquoted thousands separators": (saved().replace(",1150.25", ",1,150.25"), "thousands"),
}


@pytest.mark.parametrize("name", SAME)
def test_saved_again_gives_the_same_answer(fanin, tmp_path, name):
    (tmp_path / "in.txt").write_bytes(SAME[name].encode())
    assert answer(fanin("groupby", "in.txt", *QUERY, "--partitions", 5)) == ANSWER


@pytest.mark.parametrize("aggregate", ["sum:price", "max:price"])
@pytest.mark.parametrize("name", REFUSED)
def test_ambiguous_numbers_are_refused_with_the_cause(fanin, tmp_path, name, aggregate):
    text, cause = REFUSED[name]
    (tmp_path / "in.csv").write_text(text)
    result = fanin("groupby", "in.csv", "--by", "region", "--agg", aggregate)
    assert (result.status, result.stdout) == (1, "")
    assert "in.csv, line" in result.stderr and cause in result.stderr


def test_decimal_commas_are_read_on_request(fanin, tmp_path):
    (tmp_path / "in.csv").write_text(DECIMAL_COMMAS)
    assert answer(fanin("groupby", "in.csv", *QUERY, "--decimal-comma")) == ANSWER


def test_a_folder_and_standard_input_join_on_several_ranks(fanin, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/_SUCCESS").write_text("done")
    (tmp_path / "parts/a.csv.gz").write_bytes(gzip.compress(saved([HEADER, *ROWS[:100]]).encode()))
    (tmp_path / "parts/b.tsv").write_text(saved([HEADER, *ROWS[100:200]], delimiter="\t"))
    piped = saved([HEADER, *ROWS[200:]])
    assert answer(fanin("groupby", "parts", "-", *QUERY, "--partitions", 7, ranks=3, stdin=piped)) == ANSWER


@pytest.mark.parametrize("way", ["file", "gzip", "pipe"])
def test_units_and_totals_are_passed_over_and_named_once(fanin, tmp_path, way):
    text = saved([HEADER, ["", "", "EUR", "count"], *ROWS, ["Total", "", "344925", "897"]]).encode()
    (tmp_path / "in").write_bytes(gzip.compress(text) if way == "gzip" else text)
    result = fanin("groupby", "-" if way == "pipe" else "in", *QUERY, "--partitions", 7, ranks=3,
                   stdin=text if way == "pipe" else b"")
    assert answer(result) == ANSWER
    units, totals = sorted(line for line in result.stderr.splitlines() if "line" in line)
    assert "line 2:" in units and "--skip-after-header 0" in units
    assert "line 303:" in totals and "--skip-footer 0" in totals


def test_options_name_the_lines_that_are_not_data(fanin):
    text = saved([HEADER, ["Where?", "Why?", "How much?", "How many?"], *ROWS[:9], ["% paused"], *ROWS[9:],
                  ["Mean", "", "1149.75", "3"], ["(300 rows)"]])
    options = ["--skip-after-header", 1, "--skip-footer", 2, "--comment", "%"]
    assert answer(fanin("groupby", "-", *QUERY, *options, stdin=text)) == ANSWER


FAULTY = saved([HEADER, *ROWS[:100], ["north", "short"], *ROWS[100:], ["north", "", "$5", "1"]])


def listed(path):
    with path.open(newline="") as file:
        return [(row["file"], int(row["line"]), row["row"]) for row in csv.DictReader(file)]


@pytest.mark.parametrize("name", ["in.csv", "in.gz", "-"])
def test_bad_rows_are_set_aside_and_counted(fanin, tmp_path, name):
    (tmp_path / "in.csv").write_text(FAULTY)
    (tmp_path / "in.gz").write_bytes(gzip.compress(FAULTY.encode()))
    result = fanin("groupby", name, *QUERY, "--bad-rows", "bad.csv", "--partitions", 7, ranks=3,
                   stdin=FAULTY if name == "-" else "")
    assert answer(result) == ANSWER
    assert prints_quietly(3) or "2 bad rows set aside in bad.csv" in result.stderr
    assert listed(tmp_path / "bad.csv") == [(name, 102, "north,short"), (name, 303, "north,,$5,1")]


def test_a_job_of_many_passes_lists_each_bad_row_once(fanin, tmp_path):
    (tmp_path / "in.csv").write_text(FAULTY)
    assert fanin("kmeans", "in.csv", "--features", "price", "-k", 2, "--bad-rows", "bad.csv").status == 0
    assert [line for _, line, _ in listed(tmp_path / "bad.csv")] == [102, 303]


def test_a_resumed_job_lists_the_bad_rows_of_what_it_skips(fanin, tmp_path):
    (tmp_path / "in.csv").write_text(FAULTY)
    job = ["groupby", "in.csv", *QUERY, "--bad-rows", "bad.csv", "--checkpoint", "saved", "--partitions", 5]
    assert fanin(*job, "-o", "/dev/full").status == 1
    assert list((tmp_path / "saved").iterdir()) and not (tmp_path / "bad.csv").exists()
    assert answer(fanin(*job, ranks=3)) == ANSWER
    assert [line for _, line, _ in listed(tmp_path / "bad.csv")] == [102, 303]


@pytest.mark.parametrize("other", ["in.csv", "out.csv"])
def test_bad_rows_replace_neither_the_input_nor_the_result(fanin, tmp_path, other):
    (tmp_path / "in.csv").write_text(FAULTY)
    assert fanin("groupby", "in.csv", "-o", "out.csv", "--bad-rows", other, "--overwrite").status == 2
    assert (tmp_path / "in.csv").read_text() == FAULTY and not (tmp_path / "out.csv").exists()


def zstd_frame(text, window_log):
    """One raw block, in a frame that does not give the size of its content."""
    return (b"\x28\xb5\x2f\xfd\0" + bytes([(window_log - 10) << 3])
            + (len(text) << 3 | 1).to_bytes(3, "little") + text.encode())


@pytest.mark.parametrize("window_log, budget", [(27, "896M"), (28, "1920M")])
@pytest.mark.parametrize("late", [False, True])
def test_a_long_zstd_window_is_refused_with_its_budget(fanin, tmp_path, window_log, budget, late):
    first = zstd_frame(saved([HEADER]), 20 if late else window_log)
    (tmp_path / "in.zst").write_bytes(first + zstd_frame(saved(ROWS), window_log))
    result = fanin("groupby", "in.zst", *QUERY, "--memory", "16M")
    assert result.status == 2 and f"--memory {budget}" in result.stderr
    assert answer(fanin("groupby", "in.zst", *QUERY, "--memory", budget)) == ANSWER


@pytest.mark.parametrize("text", ["colour n\nred 1\n#ff0000 2\nblue 4\n", "#colour,n\nred,1\n#12,2\nblue,4\n",
                                  "colour n\n#00ff00 5\n# a note\n#ff0000 2\n"])
def test_a_code_that_starts_with_a_hash_is_not_dropped(fanin, tmp_path, text):
    (tmp_path / "t.txt").write_text(text)
    job = ["groupby", "t.txt", "--agg", "sum:n"]
    stopped = fanin(*job)
    assert stopped.status == 1 and "--comment '# '" in stopped.stderr
    assert fanin(*job, "--comment", "# ").rows()[1] == ["7"]


@pytest.mark.parametrize("text, noted", [("k n\na 1\n#b 2\nc 4\n", True), ("k n\n1 1\n#2 2\n3 4\n", False),
                                         ("k n\na 1\n#second run\nc 4\n", False)])
def test_a_row_that_is_commented_out_is_passed_over(fanin, tmp_path, text, noted):
    (tmp_path / "t.txt").write_text(text)
    result = fanin("groupby", "t.txt", "--agg", "sum:n")
    assert result.rows()[1] == ["5"]
    assert ("look like rows" in result.stderr) == noted


@pytest.mark.parametrize("units", ["PSU,1", "1,1", "PSU,0.001", "PSU,1/s"])
def test_units_that_look_like_values_are_not_data(fanin, tmp_path, units):
    rows = "".join(f"A,2026-01-0{day}T00:00:00Z,1.5,NaN,3\n" for day in (1, 2))
    (tmp_path / "t.csv").write_text(f"station,time,lat,sal,q\n,UTC,degrees_north,{units}\n{rows}")
    result = fanin("groupby", "t.csv", "--agg", "count")
    assert "--skip-after-header 1" in result.stderr if result.status else result.rows()[1] == ["2"]


@pytest.mark.parametrize("text, advice", [
    ("k,v\nA,1\nB,2\nA Total,3\nC,5\nC Total,5\nGrand Total,8\n", "subtotals"),
    ("job part v\n--- ---- ---\n1   gpu  2\n1.0      3\n2   cpu  4\n", "with a separator"),
])
def test_advice_says_what_skipping_would_leave_wrong(fanin, tmp_path, text, advice):
    (tmp_path / "t.txt").write_text(text)
    result = fanin("groupby", "t.txt", "--agg", "sum:v")
    assert result.status == 1 and advice in result.stderr


@pytest.mark.parametrize("last, is_data", [("Sum,{}", False), (",{}", False), ("All,7", True), (",7", True)])
def test_a_large_table_is_not_added_to_its_own_sum(fanin, tmp_path, last, is_data):
    rows = 50_000
    (tmp_path / "t.csv").write_text("k,v\n" + ("k" * 100 + ",3\n") * rows + last.format(3 * rows) + "\n")
    result = fanin("groupby", "t.csv", "--agg", "sum:v", ranks=3)
    if is_data:
        assert result.rows()[1] == [str(3 * rows + 7)]
    else:
        assert result.status == 1 and "--skip-footer 1" in result.stderr


def test_totals_are_checked_against_all_rows_of_a_large_file(fanin, tmp_path):
    text = "k,v\n" + f'"{"a" * 500}\n{"a" * 500}",1\n' * 5000 + "b,-4993\n"
    query = ["--agg", "sum:v"]
    for name, pack in {"in.csv": bytes, "in.gz": gzip.compress}.items():
        (tmp_path / name).write_bytes(pack(f"{text}Total,7\n".encode()))
        assert fanin("groupby", name, *query, ranks=3).rows()[1] == ["7"]
    (tmp_path / "in.csv").write_text(f"{text}All,7\n")
    assert "may hold totals" in fanin("groupby", "in.csv", *query).stderr
    assert "may hold totals" in fanin("groupby", "-", *query, stdin=f"{text}Total,7\n").stderr


@pytest.mark.parametrize("source", ["in.csv", "-"])
def test_a_late_word_keeps_the_decimal_commas_of_its_column(fanin, tmp_path, source):
    text = "code;x\n" + "3,10;1,50\n" * 20000 + "A7;2\n"
    (tmp_path / "in.csv").write_text(text)
    result = fanin("select", source, "--decimal-comma", "--partitions", 3, ranks=3,
                   stdin=text if source == "-" else "")
    assert result.rows()[1:] == [["3,10", "1.5"]] * 20000 + [["A7", "2"]]
