"""A table saved again in another way gives the same answer, or a message that names the cause."""
import csv
import gzip
import io

import pytest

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
