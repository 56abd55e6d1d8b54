import gzip
import random
from collections import Counter

import pytest

from conftest import prints_quietly


@pytest.fixture
def counts(tmp_path):
    rng = random.Random(1)
    vocabulary = ["".join(rng.choices("abé,\"Z\xa0", k=rng.randrange(1, 30))) for _ in range(3000)]
    texts = ["".join(vocabulary[int(rng.random() ** 4 * 3000)] + rng.choice([" ", "\n", "\r\n", "\t\v\f"])
                     for _ in range(20_000)).rstrip().encode() for _ in range(3)]
    (tmp_path / "books/more").mkdir(parents=True)
    (tmp_path / "books/a.txt").write_bytes(texts[0])
    (tmp_path / "books/more/b.txt").write_bytes(texts[1])
    (tmp_path / "books/c.txt.gz").write_bytes(gzip.compress(texts[2]))
    return Counter(word for text in texts for word in text.split())


def pairs(result):
    header, *rows = result.rows()
    assert header == ["word", "count"]
    return [(word.encode(), int(count)) for word, count in rows]


@pytest.mark.parametrize("ranks", [None, 2, 3, 7])
def test_counts_a_folder(fanin, counts, ranks):
    result = fanin("wordcount", "books", "--sort", "--partitions", 9, ranks=ranks)
    assert pairs(result) == sorted(counts.items())
    assert prints_quietly(ranks) or "60,000 words" in result.stderr


def test_top_breaks_ties_by_word(fanin, counts):
    expected = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:500]
    assert pairs(fanin("wordcount", "books", "--top", 500, ranks=3)) == expected


def test_one_line_may_have_any_length(fanin):
    assert pairs(fanin("wordcount", "-", "--quiet", stdin=b"word " * 5_000_000)) == [(b"word", 5_000_000)]


def test_an_existing_output_is_refused_before_the_input_is_looked_at(fanin, tmp_path):
    (tmp_path / "out.csv").write_text("old")
    result = fanin("wordcount", "absent.txt", "--top", 1, "-o", "out.csv")
    assert result.status != 0 and "--overwrite" in result.stderr
    assert (tmp_path / "out.csv").read_text() == "old"
