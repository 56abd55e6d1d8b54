"""Tests of the Python package that every rank runs: `mpiexec -n 3 python3 -m pytest tests/python`."""
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from mpi4py import MPI

import fanin

WORLD = MPI.COMM_WORLD


def share(values):
    """This rank's part of what all ranks have. With three ranks, the second has no rows."""
    cuts = np.linspace(0, len(values), WORLD.size + 1).astype(int)
    if WORLD.size == 3:
        cuts[1] = cuts[2]
    return values[cuts[WORLD.rank]:cuts[WORLD.rank + 1]]


def table_of(**columns):
    return fanin.from_arrays({name: share(values) for name, values in columns.items()})


@pytest.fixture
def folder():
    """One folder for all ranks."""
    path = Path(WORLD.bcast(tempfile.mkdtemp() if WORLD.rank == 0 else None))
    yield path
    WORLD.barrier()
    if WORLD.rank == 0:
        shutil.rmtree(path)


@pytest.fixture
def text_table(folder):
    """`text_table(TEXT, **options)` reads TEXT from a file."""
    def read(text, **options):
        path = WORLD.bcast(folder / f"{len(list(folder.iterdir()))}.csv")
        if WORLD.rank == 0:
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        WORLD.barrier()
        return fanin.read(path, **options)
    return read
