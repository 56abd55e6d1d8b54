"""Compares what `fanin select` printed with the columns of tests/parquet/examples.py."""


def assert_printed(rows, expected):
    header, *body = rows
    assert header == list(expected)
    for name, cells in zip(header, zip(*body)):
        assert len(cells) == len(expected[name])
        for row, (cell, wanted) in enumerate(zip(cells, expected[name])):
            got = None if cell == "" else float(cell) if isinstance(wanted, float) else cell
            assert got == wanted, f"column {name}, row {row}"
    assert body
