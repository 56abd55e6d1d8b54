"""Writes a folder of seeded climate data, in netCDF-4 as CMIP's models do. Arguments: NAME ROWS FOLDER."""
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Optional

import netCDF4
import numpy as np

FIRST_YEAR = 2000
FILL = 1e20
PRESSURES = [1000, 925, 850, 700, 600, 500, 400, 300, 250, 200, 150, 100, 70, 50, 30, 20, 10, 5, 1]  # hPa
REGIONS = 44


class Globe:
    """A regular grid: of 1.25 degrees, 144 x 288, at the default --rows."""

    def __init__(self, rows: int) -> None:
        self.height = 2 * max(4, round(72 * (rows / 1e7) ** 0.5))
        self.step = 180 / self.height
        self.lat = (np.arange(self.height) + 0.5) * self.step - 90
        self.lon = (np.arange(2 * self.height) + 0.5) * self.step
        self.y, self.x = np.meshgrid(np.radians(self.lat), np.radians(self.lon), indexing="ij")
        random = np.random.default_rng(0)
        self.relief = sum(np.sin(k * self.x + random.uniform(0, 7) + 2 * np.sin(k * self.y))
                          * np.cos(k * self.y + random.uniform(0, 7)) / k for k in range(1, 24))
        self.land = self.relief > np.quantile(self.relief, 0.7)

    def kelvin(self, days: Any, random: Any) -> Any:
        """Air temperature near the ground: a climate, seasons and weather."""
        climate = (248 + 52 * np.cos(self.y) - 3 * self.relief).astype("f4")
        swing = (-np.sin(self.y) * np.where(self.land, 20, 7)).astype("f4")
        values = random.standard_normal((len(days), *climate.shape), "f4")
        values *= 3
        values += climate
        values += np.cos(2 * np.pi * days / 365).astype("f4")[:, None, None] * swing
        return values

    def sea_celsius(self, days: Any, random: Any) -> Any:
        return np.where(self.land, np.float32(FILL), (self.kelvin(days, random) - 255) * 0.6)

    def kelvin_by_level(self, days: Any, random: Any) -> Any:
        """The lowest levels lie beneath the ground on land."""
        cooling = [max(0.75, (hpa / 1000) ** 0.19) for hpa in PRESSURES]
        values = np.stack([self.kelvin(days, random) * factor for factor in cooling], 1)
        for level, share in enumerate([0.7, 0.85, 0.95]):
            values[:, level, self.relief > np.quantile(self.relief, share)] = FILL
        return values

    def regions(self) -> Any:
        """On land, the number of the nearest of some seeded places. The sea is 0."""
        places = np.random.default_rng(1).choice(np.flatnonzero(self.land), REGIONS, replace=False)
        x, y = self.x.flat[places][:, None, None], self.y.flat[places][:, None, None]
        closeness = np.sin(y) * np.sin(self.y) + np.cos(y) * np.cos(self.y) * np.cos(x - self.x)
        return np.where(self.land, closeness.argmax(axis=0) + 1, 0)


@dataclass(frozen=True)
class Series:
    """A variable, in files that follow each other in time."""
    files: int
    name: str = "tas"
    units: str = "K"
    values: Callable[[Globe, Any, Any], Any] = Globe.kelvin
    years_per_file: int = 1
    steps: int = 365  # In a year's part of a file.
    step_days: float = 1
    stored_as: str = "f4"
    compression: Optional[str] = None
    chunks: Optional[tuple[int, int, int]] = None  # By default, one time step.


SERIES = {
    "tas": Series(20),
    "tas-joined": Series(1, years_per_file=20),
    "tos": Series(6, "tos", "degC", Globe.sea_celsius),
    "ta": Series(10, "ta", values=Globe.kelvin_by_level, steps=12, step_days=365 / 12),
    "tas-packed": Series(6, stored_as="i2"),
    "tas-gzip": Series(2, compression="zlib"),
    "tas-series": Series(6, chunks=(365, 16, 16)),
    "tas-hourly": Series(2, steps=45 * 24, step_days=1 / 24),
    "tas-float64": Series(6, stored_as="f8"),
}


def add_axis(file: Any, name: str, centres: Any, width: float, **attributes: str) -> None:
    file.createDimension(name, None if name == "time" else len(centres))
    variable = file.createVariable(name, "f8", (name,))
    variable.setncatts({**attributes, "bounds": f"{name}_bnds"})
    variable[:] = centres
    file.createVariable(f"{name}_bnds", "f8", (name, "bnds"))[:] = centres[:, None] + [-width / 2, width / 2]


def new_file(path: Path, globe: Globe) -> Any:
    file = netCDF4.Dataset(path, "w", format="NETCDF4_CLASSIC")
    file.Conventions = "CF-1.7"
    file.createDimension("bnds", 2)
    add_axis(file, "lat", globe.lat, globe.step, units="degrees_north", standard_name="latitude", axis="Y")
    add_axis(file, "lon", globe.lon, globe.step, units="degrees_east", standard_name="longitude", axis="X")
    return file


def add_variable(file: Any, series: Series) -> Any:
    axes = ["time", "lat", "lon"]
    if series.values is Globe.kelvin_by_level:
        axes.insert(1, "plev")
        file.createDimension("plev", len(PRESSURES))
        levels = file.createVariable("plev", "f8", ("plev",))
        levels.setncatts({"units": "Pa", "standard_name": "air_pressure", "axis": "Z", "positive": "down"})
        levels[:] = 100 * np.array(PRESSURES)
    lengths = [len(file.dimensions[axis]) for axis in axes]
    packed = series.stored_as == "i2"
    fill = np.array(-32767 if packed else FILL, series.stored_as)
    variable = file.createVariable(series.name, series.stored_as, axes, series.compression, complevel=1,
                                   fill_value=fill,
                                   chunksizes=np.minimum(series.chunks or [1, *lengths[1:]], lengths))
    variable.setncatts({"units": series.units, "missing_value": fill, "cell_methods": "area: time: mean"})
    if packed:  # As ERA5 is: the attributes are doubles.
        variable.setncatts({"scale_factor": 140 / 65533, "add_offset": 268.1234567})
    return variable


def write_series(series: Series, globe: Globe, folder: Path) -> None:
    for first in range(FIRST_YEAR, FIRST_YEAR + series.files * series.years_per_file, series.years_per_file):
        years = range(first, first + series.years_per_file)
        days = [365 * (year - 1850) + (np.arange(series.steps) + 0.5) * series.step_days for year in years]
        if series.step_days < 1:  # These files follow each other by less than a year.
            days[0] -= (first - FIRST_YEAR) * (365 - series.steps * series.step_days)
        with new_file(folder / f"{series.name}_{first}.nc", globe) as file:
            add_axis(file, "time", np.concatenate(days), series.step_days, units="days since 1850-01-01",
                     calendar="noleap", standard_name="time", axis="T")
            variable = add_variable(file, series)
            for part, year in enumerate(years):
                random = np.random.default_rng(year)
                values = series.values(globe, days[part], random)
                if series.stored_as == "f8":  # All of a double's digits are in use.
                    values = values + random.random(values.shape) / 100
                variable[part * series.steps:(part + 1) * series.steps] = values


def write_fixed_fields(globe: Globe, folder: Path) -> None:
    with new_file(folder / "areacella.nc", globe) as file:
        area = file.createVariable("areacella", "f4", ("lat", "lon"), fill_value=FILL)
        area.setncatts({"units": "m2", "standard_name": "cell_area"})
        area[:] = (6.371e6 * np.radians(globe.step)) ** 2 * np.cos(globe.y)
    with new_file(folder / "regions.nc", globe) as file:
        file.createVariable("region", "i2", ("lat", "lon"))[:] = globe.regions()


def main(name: str, rows: str, folder: str) -> None:
    Path(folder).mkdir()
    if name == "fixed":
        write_fixed_fields(Globe(int(rows)), Path(folder))
    else:
        write_series(SERIES[name], Globe(int(rows)), Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
