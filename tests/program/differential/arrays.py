"""Random numpy arrays, the ways in which HDF5 stores them, and what fanin must read from those."""
from dataclasses import dataclass, field
from typing import Optional

import numpy as np

MEASURE_TYPES = ["f4"] * 8 + ["f8"] * 3 + ["packed"] * 2 + ">f4 >f8 i1 u1 i2 u2 >i2 i4 u4 i8".split()


@dataclass
class Cells:
    """A column. Every whole number is one that a double holds, and text is an index into `labels`."""
    values: np.ndarray  # NaN is missing.
    float32: np.ndarray = False  # For each cell or for all: whether literals and edges are rounded for it.
    labels: Optional[list] = None

    def __post_init__(self):
        self.values = np.asarray(self.values, float)
        self.float32 = np.broadcast_to(self.float32, self.values.shape)

    def rearranged(self, how):
        return Cells(how(self.values), how(self.float32), self.labels)

    def at(self, rows):
        return self.rearranged(lambda array: array[rows])


def concatenated(tables):
    """Each table maps the same names to flat cells."""
    return {name: Cells(np.concatenate([table[name].values for table in tables]),
                        np.concatenate([table[name].float32 for table in tables]), cells.labels)
            for name, cells in tables[0].items()}


@dataclass
class Stored:
    data: np.ndarray
    attributes: dict = field(default_factory=dict)

    def cells(self):
        """By the rules of docs/hdf5.md."""
        values = self.data.astype(float)
        for name in {"_FillValue", "missing_value"} & set(self.attributes):
            values[self.data == self.attributes[name]] = np.nan
        if "valid_max" in self.attributes:
            values[self.data > self.attributes["valid_max"]] = np.nan
        if "scale_factor" not in self.attributes:
            return Cells(values, self.data.dtype.str[1:] == "f4")
        scale, offset = self.attributes["scale_factor"], self.attributes["add_offset"]
        return Cells(values.astype(scale.dtype) * scale + offset, scale.dtype == "f4")


def generator(rng):
    return np.random.default_rng(rng.getrandbits(32))


def in_stretches(rng, count, make):
    """Calls `make(count)` for up to three stretches, so that the values change character part-way."""
    cuts = sorted([0, count, *(rng.randint(0, count) for _ in range(rng.choice([0, 0, 1, 2])))])
    return np.concatenate([make(end - start) for start, end in zip(cuts, cuts[1:])])


def reals(rng, count, dtype):
    source, limits = generator(rng), np.finfo(dtype)
    decades = 37 if limits.bits == 32 else rng.choice([37, 100])

    def sprinkled(*specials):
        chosen = source.random(count) < rng.choice([2 / max(count, 1), 0.01, 0.9])
        return np.where(chosen, source.choice(specials, count), source.normal(5, 1, count))
    return rng.choice([
        lambda: source.normal(280, 9, count),
        lambda: source.normal(280, 9, count),
        lambda: source.normal(0, 1, count) * 10.0 ** rng.randint(-20, 20),
        lambda: source.uniform(-100, 100, count).round(1),
        lambda: 1e6 + source.random(count),
        lambda: np.full(count, rng.choice([0.0, -0.0, 0.1, 273.15])),
        lambda: source.lognormal(-12, rng.choice([1, 2, 4]), count) * (source.random(count) < 0.6),  # Rain.
        # Whether a double holds a sum of such float32s depends on their number.
        lambda: source.choice([1 - 2.0**-24, (1 + 2.0**-23) * 2.0 ** -rng.randint(10, 31)], count),
        lambda: source.normal(0, 1, count) * 10.0 ** source.integers(-decades, decades, count),
        lambda: np.geomspace(1e-30, 1e30, count)[::rng.choice([1, -1])],
        lambda: source.integers(-1000, 1000, count) * float(limits.smallest_subnormal),
        lambda: sprinkled(0.0, -0.0, float(limits.smallest_subnormal), float(limits.tiny)),
        lambda: sprinkled(3e38, -3e38, 2.0**60, -2.0**60),
        lambda: sprinkled(*rng.choice([[np.inf], [-np.inf], [np.inf, -np.inf]])),
    ])().astype(dtype)


def wholes(rng, count, dtype):
    least, most = max(np.iinfo(dtype).min, -2**31), min(np.iinfo(dtype).max, 2**32 - 1)
    low, high = rng.choice([(least, most), (0, 9), (most - 2, most), (least, least + 2)])
    return generator(rng).integers(low, high, count, endpoint=True).astype(dtype)


def gaps(rng, shape):
    """None, a few, a mask that stays in place, a stretch, or all."""
    source, count = generator(rng), int(np.prod(shape))
    start = rng.randint(0, count)
    return np.broadcast_to(rng.choice([
        lambda: False, lambda: False, lambda: False,
        lambda: source.random(shape) < rng.choice([2 / max(count, 1), 0.3, 0.3, 1]),
        lambda: source.random(shape[1:]) < 0.3,
        lambda: ((np.arange(count) - start) % max(count, 1) < count // 3).reshape(shape),
    ])(), shape)


def with_gaps(rng, data, attributes=()):
    stored, missing = Stored(data, dict(attributes)), gaps(rng, data.shape)
    if data.dtype.kind == "f":
        fill = rng.choice([np.nan, 1e20, -999])
        data[missing] = fill
        data[gaps(rng, data.shape) & (rng.random() < 0.2)] = np.nan
    else:
        fill = rng.choice([max(np.iinfo(data.dtype).min, -2**31), min(np.iinfo(data.dtype).max, 2**32 - 1)])
        data[missing] = fill
    if missing.any() or rng.random() < 0.5:
        names = ["_FillValue"] * 3 + ["missing_value"] + ["valid_max"] * (fill == 1e20)
        name = rng.choice(names)
        stored.attributes[name] = data.dtype.type(1e19 if name == "valid_max" else fill)
    return stored


def measures(rng, shape, dtype):
    attributes = {}
    if dtype == "packed":
        dtype, real = "i2", rng.choice([np.float32, np.float64])
        attributes = {"scale_factor": real(rng.choice([0.01, 0.0021363, -0.5])),
                      "add_offset": real(rng.choice([0, 268.1]))}
    make = reals if "f" in dtype else wholes
    data = in_stretches(rng, int(np.prod(shape)), lambda count: make(rng, count, dtype))
    return with_gaps(rng, data.astype(dtype).reshape(shape), attributes)


def weights(rng, shape):
    source, dtype = generator(rng), rng.choice(["f4", "f4", "f8", "u1", "i4"])
    data = source.uniform(0, 5, shape) * (source.random(shape) < rng.choice([1, 1, 0.7]))
    return with_gaps(rng, (data * (10.0 ** rng.randint(-9, 9) if "f" in dtype else 1)).astype(dtype))


def classes(rng, shape):
    """Narrow integers, such as a land cover, in runs."""
    count, dtype = int(np.prod(shape)), rng.choice(["i1", "u1", "i2", "i4"])
    data = generator(rng).integers(0, rng.choice([2, 6, 100]), count).repeat(rng.choice([1, 5, 60]))[:count]
    return with_gaps(rng, (data - rng.choice([0, 0, 3]) * (dtype != "u1")).astype(dtype).reshape(shape))


def layout(rng, shape):
    """Keywords for h5py: contiguous, or chunks of any shape, with or without filters."""
    if rng.random() < 0.3 or 0 in shape:
        return {}
    if len(shape) > 1 and rng.random() < 0.4:
        chunks = [1, *shape[1:]]
    else:
        chunks = [rng.choice([length, rng.randint(1, length), min(length, 16)]) for length in shape]
    while np.prod(np.ceil(np.divide(shape, chunks))) > 500:
        axis = np.argmax(np.divide(shape, chunks))
        chunks[axis] = min(shape[axis], 2 * chunks[axis] + 1)
    filters = rng.choice([{}, {}, {"compression": "gzip", "compression_opts": 1}])
    return {"chunks": tuple(chunks), "shuffle": rng.random() < (0.5 if filters else 0.1), **filters}


def write_dataset(rng, group, name, stored):
    """Leading rows of fill values stay unwritten, so that their chunks may not exist."""
    data, fill = stored.data, stored.attributes.get("_FillValue")
    dataset = group.create_dataset(name, data.shape, data.dtype, fillvalue=fill, **layout(rng, data.shape))
    first = 0 if fill is None or not data.size else np.argmax(data != fill) // data[0].size
    dataset[first:] = data[first:]
    dataset.attrs.update(stored.attributes)
    return dataset
