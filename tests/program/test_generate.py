import collections
import csv

import pytest


@pytest.fixture
def generate(fanin, tmp_path):
    def run(arguments, name="out.csv", ranks=None):
        result = fanin("generate", *arguments.split(), "-o", name, "--overwrite", ranks=ranks)
        assert result.status == 0, result.stderr
        return tmp_path / name
    return run


def columns(path):
    with path.open(newline="") as file:
        return {name: values for name, *values in zip(*csv.reader(file))}


@pytest.mark.parametrize("kind", ["table --rows 5e3 --keys long --missing 5 --sorted", "text --bytes 300K"])
def test_only_the_seed_changes_the_bytes(generate, kind):
    first = generate(kind).read_bytes()
    assert generate(kind, ranks=3).read_bytes() == first
    assert generate(kind + " --seed 2").read_bytes() != first


def test_table(generate, fanin):
    table = columns(generate("table --rows 1e4 --groups 20"))
    assert set(table["id1"]) == set(table["id2"]) == {f"id{i:03}" for i in range(1, 21)}
    assert set(table["id3"]) == {f"id{i:010}" for i in range(1, 501)}
    for name, most in {"id4": 20, "id5": 20, "id6": 500, "v1": 5, "v2": 15}.items():
        assert set(map(int, table[name])) == set(range(1, most + 1))
    assert len(table["v3"]) == 10000 and all(0 <= v == round(v, 6) < 100 for v in map(float, table["v3"]))

    generate("table --rows 1e4 --groups 20", "out.h5", ranks=2)
    query = "--by id1,id3 --agg sum:v1 --agg sum:v3 --sort".split()
    assert fanin("groupby", "out.h5", *query).rows() == fanin("groupby", "out.csv", *query).rows()


def test_table_variants(generate):
    table = columns(generate("table --rows 1e4 --sorted"))
    keys = list(zip(table["id1"], table["id2"], table["id3"]))
    assert keys == sorted(keys)
    table = columns(generate("table --rows 1e4 --missing 10"))
    assert all(900 < values.count("") < 1100 for values in table.values())
    keys = collections.Counter(columns(generate("table --rows 1e4 --keys long"))["id1"])
    assert len(keys) == 100 and all(30 <= len(key) <= 100 for key in keys)
    assert sum("," in key or '"' in key for key in keys) > 25
    assert max(keys.values()) > 50 * min(keys.values())


def test_text_follows_zipfs_law(generate):
    text = generate("text --bytes 2M --vocabulary 1e3", "out.txt").read_text()
    assert 0.999 * 2 ** 21 < len(text) <= 2 ** 21 and max(map(len, text.splitlines())) <= 72
    words = collections.Counter(text.split()).most_common()
    assert len(words) == 1000
    assert words[0][1] / words[99][1] == pytest.approx(100, rel=0.15)
    assert sum(len(word) for word, _ in words[:20]) < sum(len(word) for word, _ in words[-20:])


@pytest.mark.parametrize("arguments", [
    "table --rows 1.5", "table --groups 0", "table --missing 101", "text --bytes x"])
def test_wrong_calls(fanin, arguments):
    result = fanin("generate", *arguments.split())
    assert result.status == 2 and arguments.split()[1] in result.stderr
