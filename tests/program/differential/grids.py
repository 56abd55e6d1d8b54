"""Random grids in HDF5 and netCDF-4, whose axes, types and chunks may change from file to file."""
import math

import cftime
import h5py
import netCDF4
import numpy as np

from . import arrays
from .array_queries import Input, Lookup
from .arrays import Cells, Stored
from .terms import applied, binned, combined

AXES = [["time", "lat", "lon"]] * 6 + [["time", "lev", "lat", "lon"]] * 3 + [
    ["lat", "lon"], ["time", "lon"], ["time", "lon", "lat"], ["lat", "lon", "time"]]
ROW_LENGTHS = [1, 3, 7, 8, 16, 31, 32, 33, 64, 100, 144, 288, 360, 1023, 1024, 1025, 1440, 2050, 66_000]
SEASONS = ["DJF", "MAM", "JJA", "SON"]


def shape_of(rng, axes, cells):
    lengths = [rng.choice([length for length in ROW_LENGTHS if length <= cells])]
    for _ in axes[2:]:
        lengths.append(rng.randint(1, max(1, min(200, int((cells / math.prod(lengths)) ** 0.6)))))
    lengths.append(max(1, min(3000, cells // math.prod(lengths))))
    return dict(zip(reversed(axes), lengths))


def coordinates(rng, length):
    """Rising and distinct."""
    dtype = rng.choice(["f8", "f8", "f4", "f4", "i4"])
    step = rng.choice([0.1, 0.125, 1.25] if length < 5000 else [0.1, 0.125]) if "f" in dtype else 1
    steps = np.cumsum(arrays.generator(rng).integers(1, 4, length)) if rng.random() < 0.2 and length < 5000 \
        else np.arange(length)
    return ((steps - rng.choice([0, length // 2])) * step).astype(dtype)


def varied(rng, values):
    """As they are, or falling, rolled, shuffled, repeated, cut short, or with one lost."""
    source = arrays.generator(rng)
    return rng.choice([lambda: values] * 8 + [lambda: values[::-1]] * 2 + [
        lambda: np.roll(values, len(values) // 2),
        lambda: source.permutation(values),
        lambda: np.sort(source.choice(values, len(values))),
        lambda: np.append(values[:-1], values[0]),
        lambda: values[rng.randrange(len(values)):],
        lambda: np.where(values == rng.choice(values), np.nan if values.dtype.kind == "f" else 0, values),
    ])().astype(values.dtype)


def time_parts(stored, dates):
    """`dates` has the labels of `date(time)` so far."""
    known = ~np.isnan(stored.data)
    times = cftime.num2date(stored.data[known].astype(float), **stored.attributes)
    parts = {"year": lambda t: t.year, "month": lambda t: t.month, "hour": lambda t: t.hour,
             "dayofyear": lambda t: t.dayofyr, "season": lambda t: t.month % 12 // 3,
             "date": lambda t: dates.setdefault(f"{t.year:04}-{t.month:02}-{t.day:02}", len(dates))}
    columns = {}
    for name, part in parts.items():
        values = np.full(len(known), np.nan)
        values[known] = [part(time) for time in times]
        columns[f"{name}(time)"] = Cells(values, labels=SEASONS if name == "season" else None)
    return columns


def write_hdf5(rng, path, axes, variables):
    with h5py.File(path, "w") as file:
        for name, stored in axes.items():
            arrays.write_dataset(rng, file, name, stored).make_scale()
        for name, (dimensions, stored) in variables.items():
            dataset = arrays.write_dataset(rng, file, name, stored)
            for place, dimension in enumerate(dimensions):
                dataset.dims[place].attach_scale(file[dimension])


def write_netcdf(rng, path, axes, variables):
    """Integers get a `_FillValue`, in place of the one that netCDF would assume."""
    with netCDF4.Dataset(path, "w") as file:
        for name, stored in axes.items():
            file.createDimension(name, None if name == "time" else len(stored.data))
        for name, (dimensions, stored) in ({name: ([name], axes[name]) for name in axes} | variables).items():
            data = stored.data.astype(stored.data.dtype.newbyteorder("="))
            if data.dtype.kind != "f" and name in variables:
                stored.attributes.setdefault("_FillValue", data.dtype.type(np.iinfo(data.dtype).max))
            attributes, layout = dict(stored.attributes), arrays.layout(rng, data.shape)
            variable = file.createVariable(name, data.dtype, dimensions, zlib="compression" in layout,
                                           complevel=1, chunksizes=layout.get("chunks"),
                                           fill_value=attributes.pop("_FillValue", None))
            variable.set_auto_maskandscale(False)
            variable.setncatts(attributes)
            variable[:] = data


def write_grid(rng, path, axes, variables, derived=()):
    """Gives the columns of its cells. `derived` maps further names to cells along time."""
    rng.choice([write_hdf5, write_hdf5, write_netcdf])(rng, path, axes, variables)
    shape = [len(stored.data) for stored in axes.values()]

    def spread(dimensions, cells):
        own = [length if name in dimensions else 1 for name, length in zip(axes, shape)]
        return cells.rearranged(lambda array: np.broadcast_to(array.reshape(own), shape).ravel())
    return ({name: spread([name], stored.cells()) for name, stored in axes.items()}
            | {name: spread(dimensions, stored.cells()) for name, (dimensions, stored) in variables.items()}
            | {name: spread(["time"], cells) for name, cells in dict(derived).items()})


def make_lookup(rng, folder, places, columns):
    """A map on some of the axes, in any order and direction, which may lack a few places."""
    names = rng.sample(list(places), rng.choice([len(places), len(places), 1]))
    names = names if rng.random() < 0.3 else [name for name in places if name in names]
    lengths = {name: max(1, len(places[name]) - (rng.random() < 0.1)) for name in names}
    axes = {name: Stored(places[name][:lengths[name]][::rng.choice([1, 1, -1])]) for name in names}
    shape = list(lengths.values())
    theirs = write_grid(rng, folder / "map.nc", axes, {"share": (names, arrays.weights(rng, shape)),
                                                       "region": (names, arrays.classes(rng, shape))})
    partners, found = 0, True
    for name, stored in axes.items():
        order = np.argsort(stored.data)
        place = order[np.searchsorted(stored.data[order], columns[name].values).clip(0, len(order) - 1)]
        partners, found = partners * len(order) + place, found & (stored.data[place] == columns[name].values)
    return Lookup(["--join", "map.nc"], {name: theirs[name] for name in ("share", "region")},
                  np.where(found, partners, -1))


def axis_key(rng, term, axis, one_unit):
    if axis == "time":
        parts = ["month", "month", "month", "year", "year", "date", "season", "dayofyear", "hour"]
        return term("time") if one_unit and rng.random() < 0.4 else term(f"{rng.choice(parts)}(time)")
    if rng.random() < 0.1:
        return binned(term(axis), rng.choice(["0.1", "0.3", "2.5", "10"]))
    return applied(rng.choice(["{}"] * 16 + ["abs({})", "(-{})", "({}%360)", "floor({}/7)"]), term(axis))


def make_grids(rng, folder, cells):
    names, files = rng.choice(AXES), rng.choice([1, 1, 2, 3, 4])
    lengths = shape_of(rng, names, max(1, cells // files))
    places = {name: coordinates(rng, lengths[name]) for name in names if name != "time"}
    calendar, one_unit = rng.choice(["noleap", "360_day", "standard"]), rng.random() < 0.7
    step, day, restless = rng.choice([0.25, 1, 1, 30.5]), rng.choice([0, 300.5]), rng.random() < 0.5
    axes, types, dates, tables = {}, {}, {}, []
    paths = [f"in/{index}.nc" for index in range(files)]
    for index, path in enumerate(paths):
        for name in names:
            if name == "time":
                days = day + step * np.arange(lengths[name])
                day += step * len(days) * rng.choice([1, 1, 1, 0.5, 0, -1])
                unit, factor = ("days", 1) if one_unit or index % 2 else ("hours", 24)
                axes[name] = Stored(varied(rng, days * factor),
                                    {"units": f"{unit} since {2000 + index * (not one_unit)}-01-01",
                                     "calendar": calendar})
            elif index == 0 or (restless and rng.random() < 0.4):
                axes[name] = Stored(varied(rng, places[name]))
        if index == 0 or (restless and rng.random() < 0.5):
            types = {name: rng.choice(arrays.MEASURE_TYPES) for name in "vu"}
        shape = [len(stored.data) for stored in axes.values()]
        surface = [name for name in names if name != "time"][-2:]
        flat = [len(axes[name].data) for name in surface]
        variables = {name: (names, arrays.measures(rng, shape, dtype)) for name, dtype in types.items()}
        variables |= {"w": (names, arrays.weights(rng, shape)), "cover": (names, arrays.classes(rng, shape)),
                      "area": (surface, arrays.weights(rng, flat)),
                      "basin": (surface, arrays.classes(rng, flat))}
        parts = time_parts(axes["time"], dates) if "time" in axes else {}
        tables.append(write_grid(rng, folder / path, axes, variables, parts))
        tables[-1]["file()"] = Cells(np.full(math.prod(shape), index), labels=paths)
    columns = arrays.concatenated(tables)
    if "time" in axes:
        columns["date(time)"].labels = list(dates) or ["2000-01-01"]

    def keys(rng, term):
        some = [name for name in names if rng.random() < 0.5]
        chosen = rng.choice([some, names[1:], names[:1], names[:2], names])
        terms = [axis_key(rng, term, name, one_unit) for name in chosen or names[-1:]]
        if rng.random() < 0.15:
            diagonal = combined("+", term(surface[0]), term(surface[-1]))
            terms[-1] = term("basin") if rng.random() < 0.6 else diagonal
        return rng.sample(terms, len(terms)) if rng.random() < 0.2 else terms

    def weight(rng, term):
        first, second = (applied(rng.choice(["abs(cos(radians({})))"] * 3 + ["abs({})", "sqrt(abs({}))"]),
                                 term(name)) for name in (surface[0], rng.choice(list(places))))
        return rng.choice([first] * 3 + [second, combined("*", first, second)] + [term("area")] * 2)
    lookup = make_lookup(rng, folder, {name: places[name] for name in surface}, columns)
    return Input(paths, columns, keys, weight, lookup)
