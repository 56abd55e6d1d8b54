"""The library on SimGrid's simulated ranks."""
import csv


def test_simulated_ranks_give_the_answer_of_one(script, tmp_path):
    result = script("experiment")("strong", "--launcher", "simulate", "--ranks", "1,70", "--size", 1e5,
                                  "--repeats", 1, "-o", "out", timeout=900)
    assert result.status == 0, result.stderr
    one, many = csv.DictReader((tmp_path / "out/runs.csv").read_text().splitlines())
    assert one["answer"] == many["answer"] != "" and int(many["bytes_sent"]) > 0
    assert (many["simulated"], many["oversubscribed"]) == ("True", "False")
