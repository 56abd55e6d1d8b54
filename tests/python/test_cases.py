"""Each case of tests/data/cases, with its command turned into calls, gives what the program must give."""
import argparse
import csv
import shlex
from pathlib import Path

import numpy as np
import pytest

import fanin

CASES = sorted((Path(__file__).parents[1] / "data/cases").iterdir())


class OfJoin(argparse.Action):
    def __call__(self, parser, arguments, value, option):
        if option == "--join":
            arguments.joins = [*arguments.joins, {}]
        arguments.joins[-1][self.dest] = value


def parse(words):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.set_defaults(joins=[])
    parser.add_argument("step")
    parser.add_argument("files", nargs="*")
    for name in ("by", "agg", "let", "where", "columns", "order-by"):
        parser.add_argument("--" + name, action="append", default=[])
    for name in ("on", "how", "as", "join-table"):
        parser.add_argument("--" + name, action=OfJoin)
    parser.add_argument("--join", action=OfJoin, nargs="+")
    parser.add_argument("--weight")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--sort", action="store_true")
    step, others = parser.parse_known_args(words)
    reading = {}
    for word, value in zip(others, [*others[1:], "--"]):
        if word.startswith("--"):
            reading[word[2:].replace("-", "_")] = value.startswith("--") or value
    return step, reading


def table_of_command(command):
    table = None
    for words in " ".join(command.split()).split(" then "):
        step, reading = parse(shlex.split(words))
        table = table or fanin.read(step.files, **reading)
        for join in step.joins:
            table = table.join(fanin.read(join["join"], table=join.get("join_table")), on=join.get("on", ()),
                               how=join.get("how", "lookup"), name=join.get("as"))
        for definition in step.let:
            table = table.let(definition)
        for condition in step.where:
            table = table.where(condition)
        if step.step == "groupby":
            table = table.group_by(step.by, step.agg or "count", weight=step.weight, sort=step.sort)
        elif step.step == "transform":
            table = table.transform(step.by, step.agg, weight=step.weight)
        elif step.columns:
            table = table.select(step.columns)
        table = table.order_by(step.order_by) if step.order_by else table
        table = table.limit(step.limit) if step.limit else table
    return table


def matches(value, cell):
    if value is None or value is np.ma.masked or value != value:
        return cell in ("", "NA")
    if isinstance(value, str):
        return value == cell
    if cell.startswith("~"):
        return value == pytest.approx(float(cell[1:]), rel=1e-9)
    return cell != "" and value == (type(value)(cell) if isinstance(value, np.floating) else int(cell))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, monkeypatch):
    monkeypatch.chdir(case)
    command = (case / "command").read_text()
    if (case / "expected-error").exists():
        with pytest.raises(fanin.Error) as raised:
            table_of_command(command).to_numpy()
        assert " --" not in str(raised.value)
        for word in (case / "expected-error").read_text().split():
            assert word.lstrip("-").removeprefix("no-") in str(raised.value).replace("_", "-").lower() \
                or word in str(raised.value)
        return
    columns = table_of_command(command).to_numpy(decode_times=False)
    with open(case / "expected.csv", newline="", encoding="utf-8") as file:
        header, *expected = csv.reader(file)
    assert list(columns) == header
    rows = list(zip(*columns.values()))
    assert len(rows) == len(expected)
    ordered = "--sort" in command or "select" in command
    for cells in expected:
        found = [i for i, row in enumerate(rows[:1] if ordered else rows) if all(map(matches, row, cells))]
        assert found, (cells, rows)
        del rows[found[0]]
