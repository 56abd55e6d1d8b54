"""Random tables, as CSV or HDF5, whose columns change character part-way.

A table maps each column's name to its cells, and a cell is None, an int, a float or a str.
"""
import csv
import gzip
import math
from collections import defaultdict

import h5py
import numpy as np


class Float32(float):
    """A cell that is stored in 32 bits."""


def picks(rng, pool, rows):
    """Draws evenly, with skew, in order, or in runs."""
    order = rng.choice(["even", "even", "skew", "giant", "sorted", "runs"])
    source = np.random.default_rng(rng.getrandbits(32))
    at = source.integers(0, len(pool), rows)
    if order == "skew":
        at = source.zipf(1.3, rows) % len(pool)
    elif order == "giant":
        at[source.random(rows) < 0.9] = 0
    elif order == "sorted":
        at.sort()
    elif order == "runs":
        at = np.repeat(at, rng.choice([7, 1024, 5000]) if rows < 5000 else 7)[:rows]
    return [pool[i] for i in at.tolist()]


def pool_size(rng, rows):
    return max(1, min(rows, rng.choice([1, 2, 15, 17, 100, 1023, 1030, 4090, 4100, 70_000, 400_000])))


def integers(rng, count, low=-2**63, high=2**63 - 1):
    centre = rng.choice([0, 0, 0, 1000, 2**20, 2**31, -2**31, 2**32, 2**53, -2**53, 2**63, -2**63, 2**64])
    spread = rng.choice([count, count, count, 3 * count, 2**20, 2**40, 2**62])
    return [min(max(centre + rng.randint(-spread, spread), low), high) for _ in range(count)]


def floats(rng, count):
    scale = 10.0 ** rng.randint(-20, 20)
    make = rng.choice([
        lambda: round(rng.uniform(-100, 100), 2),
        lambda: round(rng.uniform(0, 100), 6),
        lambda: rng.gauss(0, 1) * scale,
        lambda: 1e9 + rng.random(),
        lambda: float(rng.randint(-count, count)),
        lambda: rng.gauss(0, 1) * 10.0 ** rng.randint(-30, 30),
        lambda: rng.uniform(-1, 1) * 10.0 ** rng.randint(-323, 308),
        lambda: rng.choice([0.0, -0.0, 5e-324, 1.7e308, -1.7e308, 2.0**53, 2.0**62, 0.1, 1e100, -1e100]),
        lambda: rng.choice([math.inf, -math.inf]) if rng.random() < 0.01 else rng.random(),
    ])
    return [make() for _ in range(count)]


def texts(rng, count):
    prefix = rng.choice(["", "", "k", "id_00", "eight_ch", "fourteen_chars", "x" * 40, "y" * 70, "é,\"; "])
    tail = rng.choice([0, 0, 0, 3, 12, 200 if count < 5000 else 20])
    return [f"{prefix}{rng.randrange(count * 2)}{'z' * rng.randint(0, tail)}" for _ in range(count)]


def with_gaps(rng, cells):
    share = rng.choice([0, 0, 0, 0, 0.0005, 0.2, 1])
    return [None if rng.random() < share else cell for cell in cells] if share else cells


def segment(rng, role, rows, stored):
    """A stretch of one column, and its HDF5 type."""
    size = pool_size(rng, rows)
    dtype = rng.choice(["i1", "u2", ">i4", "i4", "u4", "i8", "i8", "i8", "u8", "f4", "f8", "f8", "f8", ">f8"])
    if role == "word":
        pool, dtype = ["w" + text for text in texts(rng, size)], "text"
    elif role == "text key":
        pool = texts(rng, size) if stored or rng.random() < 0.6 else [str(n) for n in integers(rng, size)]
        dtype = "text"
    elif role == "weight":
        whole = rng.random() < 0.4
        pool = [rng.randint(0, 9) if whole else rng.uniform(0, 5) for _ in range(size)]
        dtype = "i4" if whole else "f8"
    elif "f" in dtype:
        with np.errstate(over="ignore"):
            pool = np.array(floats(rng, size)).astype(dtype).tolist()
        pool = list(map(Float32, pool)) if stored and dtype == "f4" else pool
    elif stored:
        pool = integers(rng, size, int(np.iinfo(dtype).min) + 1, int(np.iinfo(dtype).max))
    else:
        pool = integers(rng, size, -2**65, 2**65) + (floats(rng, size // 50) if rng.random() < 0.3 else [])
    return with_gaps(rng, picks(rng, pool, rows)), dtype


def write_csv(rng, path, columns):
    opener = (lambda *a, **k: gzip.open(*a, compresslevel=1, **k)) if rng.random() < 0.15 else open
    with opener(path, "wt", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator=rng.choice(["\n", "\r\n"]))
        names = rng.sample(list(columns), len(columns))
        writer.writerow(names)
        writer.writerows(zip(*(columns[name][0] for name in names)))


def write_hdf5(rng, path, columns):
    with h5py.File(path, "w") as file:
        for name, (cells, dtype) in columns.items():
            layout = rng.choice([{}, {}, {"compression": "gzip", "compression_opts": 1}, {"shuffle": True}])
            if layout:
                layout["chunks"] = (min(len(cells), rng.choice([100, 1000, 4096, 50_000])),)
            if dtype == "text":
                encoded = [(cell or "").encode() for cell in cells]
                data = np.array(encoded, rng.choice(["S", h5py.string_dtype()]))
                file.create_dataset(name, data=data, **layout)
                continue
            fill = math.nan if "f" in dtype else np.iinfo(dtype).min
            data = np.array([fill if cell is None else cell for cell in cells], dtype)
            dataset = file.create_dataset(name, data=data, **layout)
            if "f" not in dtype and None in cells:
                dataset.attrs["_FillValue"] = np.array(fill, dtype)
                cells[:] = [None if cell == fill else cell for cell in cells]


def make_table(rng, folder, rows):
    stored = rng.random() < 0.5
    roles = {"x": "number", "y": "number", "w": "weight", "s": "word"}
    roles |= {key: "number" if stored and rng.random() < 0.7 else "text key" for key in "abc"}
    cuts = sorted({0, rows, *(rng.randint(1, rows) for _ in range(rng.randint(0, 4)))})
    one_file = not stored and rng.random() < 0.5
    table = defaultdict(list)
    for index, (begin, end) in enumerate(zip(cuts, cuts[1:])):
        columns = {name: segment(rng, role, end - begin, stored) for name, role in roles.items()}
        if not one_file:
            (write_hdf5 if stored else write_csv)(rng, folder / f"part{index}", columns)
        for name, (cells, _) in columns.items():
            table[name] += cells
    if one_file:
        write_csv(rng, folder / "all", {name: (cells, None) for name, cells in table.items()})
    return dict(table)
