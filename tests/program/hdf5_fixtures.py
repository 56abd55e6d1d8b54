"""Fixtures for the tests that read HDF5."""
import h5py
import pytest


@pytest.fixture
def save(tmp_path):
    """Writes datasets, each given as its values or as (values, attributes)."""
    def write(datasets, name="in.h5", options=None, **file_options):
        with h5py.File(tmp_path / name, "w", **file_options) as file:
            for path, content in datasets.items():
                values, attributes = content if isinstance(content, tuple) else (content, {})
                file.create_dataset(path, data=values, **(options or {})).attrs.update(attributes)
    return write


@pytest.fixture
def query(fanin):
    """The sorted result's lines, without the header."""
    def run(arguments, ranks=None):
        rows = fanin("groupby", *arguments.split(), "--sort", ranks=ranks).rows()
        return [",".join(row) for row in rows[1:]]
    return run


@pytest.fixture
def refusal(fanin):
    def run(arguments, ranks=None):
        result = fanin("groupby", *arguments.split(), ranks=ranks)
        assert result.status in (1, 2) and not result.stdout
        assert result.stderr.count("fanin: ") == 1 and "HDF5-DIAG" not in result.stderr
        return result.stderr
    return run
