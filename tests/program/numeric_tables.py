"""Tables for the tests of stats, logreg and kmeans."""
import h5py
import numpy as np


def write_csv(path, columns):
    """NaN and None become empty cells."""
    def cell(value):
        return "" if value is None or value != value else str(value)
    rows = zip(*(np.asarray(values, dtype=object) for values in columns.values()))
    path.write_text("".join(",".join(map(cell, row)) + "\n" for row in [list(columns), *rows]))


def write_hdf5(path, columns):
    with h5py.File(path, "w") as file:
        file.update(columns)


def named(matrix):
    return {f"x{place}": column for place, column in enumerate(matrix.T)}


def numbers(result, labels):
    """The result's cells after its first `labels` columns, with NaN for empty ones."""
    return np.array([[float(cell or "nan") for cell in row[labels:]] for row in result.rows()[1:]])


def refusal(result, status=1):
    assert (result.status, result.stdout) == (status, ""), result.stderr
    return result.stderr
