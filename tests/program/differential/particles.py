"""Random particles in HDF5, whose ids change their order, range and type part-way."""
import h5py
import numpy as np

from . import arrays
from .array_queries import Input, Lookup
from .arrays import Cells, Stored
from .terms import Term, applied, binned

KINDS = ["gas", "dark", "star", "wind", "black hole"]


def ids(rng, count, first, distinct):
    """Sorted, nearly sorted, falling, in blocks, or in no order."""
    source = arrays.generator(rng)
    values = np.sort((distinct * source.random(count) ** rng.choice([1, 1, 4])).astype(int))
    order = rng.choice(["sorted"] * 3 + ["none"] * 3 + ["nearly", "falling", "blocks"])
    if order == "none":
        source.shuffle(values)
    elif order == "nearly":
        strays = np.flatnonzero(source.random(count) < rng.choice([0.0005, 0.05]))
        values[strays] = source.permutation(values[strays])
    elif order == "blocks":
        values = np.concatenate(rng.sample(np.array_split(values, 9), 9))
    return first + (values[::-1] if order == "falling" else values)


def id_column(rng, count):
    distinct = rng.choice([1, 3, 17, 200, max(1, count // 500), max(1, count // 20), count + 1])
    stride = rng.choice([1] * 6 + [7, 2**16])
    start = rng.choice([0] * 5 + [-1, -100, 32_700, 2**31 - 50, 2**40])
    values = start + stride * arrays.in_stretches(
        rng, count, lambda n: ids(rng, n, rng.choice([0, 0, distinct, -distinct, 10**5]), distinct))
    fitting = [dtype for dtype in ["i1", "u1", "i2", "u2", "i4", "i4", "u4", ">i4", "i8", "u8"]
               if (values.astype(dtype) == values).all()]
    dtype = rng.choice(fitting[:2] + fitting + ["f8"])
    return arrays.with_gaps(rng, values.astype(dtype)) if rng.random() < 0.3 else Stored(values.astype(dtype))


def positions(rng, count):
    """In a box of 100. Some lie on the edges of bins, or far outside."""
    source = arrays.generator(rng)

    def stretch(n):
        even = source.uniform(0, 100, (n, 3))
        return rng.choice([even, even.round(1), source.normal(rng.uniform(0, 100), 1, (n, 3))])
    values = arrays.in_stretches(rng, count, stretch)
    values[source.random((count, 3)) < rng.choice([0, 0, 3 / max(count, 1)])] = rng.choice(
        [np.nan, np.inf, -np.inf, -0.0, -1e-40, 900])
    return Stored(values.astype(rng.choice(["f4", "f4", "f8"])))


def write_categories(rng, group, kinds):
    """As AnnData does, with the categories in an order of this file's own."""
    order = rng.sample(range(len(KINDS)), len(KINDS))
    codes = np.where(arrays.gaps(rng, kinds.shape), -1, np.argsort(order)[kinds]).astype("i1")
    column = group.create_group("kind")
    column.attrs.update({"encoding-type": "categorical", "encoding-version": "0.2.0", "ordered": False})
    column["categories"] = np.array([KINDS[i] for i in order], h5py.string_dtype())
    arrays.write_dataset(rng, column, "codes", Stored(codes))
    return np.where(codes < 0, np.nan, kinds)


def write_piece(rng, path, count, form, types):
    stored = {name: arrays.measures(rng, (count,), dtype) for name, dtype in types.items()}
    stored |= {"id": id_column(rng, count), "pos": positions(rng, count), "w": arrays.weights(rng, (count,)),
               "cover": arrays.classes(rng, (count,)), "flag": Stored(ids(rng, count, 0, 2).astype(bool))}
    kinds = arrays.in_stretches(rng, count, lambda n: ids(rng, n, 0, len(KINDS)))
    numbers = np.array(rng.sample(range(rng.choice([5, 100])), len(KINDS)))
    enum = h5py.enum_dtype(dict(zip(KINDS, numbers.tolist())), rng.choice(["u1", "i4"]))
    with h5py.File(path, "w") as file:
        if form == "compound":  # Its members have no attributes.
            stored = {name: Stored(column.data if name != "w" else column.data.clip(0, 5))
                      for name, column in stored.items()}
            members = [(name, column.data.dtype, column.data.shape[1:]) for name, column in stored.items()]
            records = np.zeros(count, np.dtype(rng.sample(members, len(members)) + [("kind", enum)],
                                               align=rng.random() < 0.5))
            for name, column in {**stored, "kind": Stored(numbers[kinds])}.items():
                records[name] = column.data
            arrays.write_dataset(rng, file, "particles", Stored(records))
        else:
            group = file.create_group("particles")
            for name, column in stored.items():
                arrays.write_dataset(rng, group, name, column)
            if form == "categories":
                kinds = write_categories(rng, group, kinds)
            else:
                arrays.write_dataset(rng, group, "kind", Stored(numbers[kinds].astype(enum)))
    columns = {name: column.cells() for name, column in stored.items()}
    place = columns.pop("pos")
    columns |= {f"pos[{i}]": place.at(np.s_[:, i]) for i in range(3)}
    return columns | {"kind": Cells(kinds, labels=KINDS)}


def make_lookup(rng, folder, own):
    """A catalogue of the ids, which may lack some."""
    distinct = np.unique(own[abs(own) < 2**50])
    distinct = np.append(distinct[::rng.choice([1, 1, 1, 2])], 2**50)
    order = arrays.generator(rng).permutation(len(distinct))
    order = order if rng.random() < 0.5 else np.sort(order)
    stored = {"share": arrays.weights(rng, distinct.shape), "region": arrays.classes(rng, distinct.shape)}
    with h5py.File(folder / "catalogue.h5", "w") as file:
        for name, column in {"id": Stored(distinct[order].astype("i8")), **stored}.items():
            arrays.write_dataset(rng, file, name, column)
    place = np.searchsorted(distinct, own).clip(0, len(distinct) - 1)
    return Lookup(["--join", "catalogue.h5", "--on", "id"],
                  {name: column.cells() for name, column in stored.items()},
                  np.where(distinct[place] == own, np.argsort(order)[place], -1))


def keys(rng, term):
    def bins(axis):
        return binned(term(f"pos[{axis}]"), rng.choice(["0.2", "0.25", "2.5", "10"]))

    def shells():
        radii = np.sqrt(sum((term(f"pos[{axis}]").cells.values - 50.03) ** 2 for axis in range(2)))
        return binned(Term("sqrt((pos[0]-50.03)^2+(pos[1]-50.03)^2)", Cells(radii)), "0.5")
    return rng.choice([lambda: [term("id")]] * 5 + [
        lambda: [applied(rng.choice(["({}%3)", "floor({}/7)"]), term("id"))],
        lambda: [term("id"), term(rng.choice(["kind", "flag"]))],
        lambda: [term("kind")], lambda: [term("kind"), term("flag")], lambda: [term("kind"), bins(2)],
        lambda: [bins(0), bins(1)], lambda: [bins(0), bins(1)], lambda: [bins(1)], lambda: [shells()],
        lambda: [binned(applied("log10({})", term(name)), rng.choice(["0.05", "1"])) for name in ("v", "w")],
    ])()


def make_particles(rng, folder, rows):
    cuts = sorted([0, rows, *(rng.randint(1, rows) for _ in range(rng.randint(0, 3)))])
    paths = [f"in/{index}.h5" for index in range(len(cuts) - 1)]
    form, restless = rng.choice(["columns", "columns", "categories", "compound"]), rng.random() < 0.4
    tables, types = [], {}
    for index, path in enumerate(paths):
        if restless or not types:
            types = {name: rng.choice(arrays.MEASURE_TYPES) for name in "vu"}
        count = cuts[index + 1] - cuts[index]
        tables.append(write_piece(rng, folder / path, count, form, types)
                      | {"file()": Cells(np.full(count, index), labels=paths)})
    columns = arrays.concatenated(tables)
    return Input([*paths, "--table", "/particles"], columns, keys,
                 lambda rng, term: term(rng.choice(["w", "w", "w", "flag"])),
                 make_lookup(rng, folder, columns["id"].values))
