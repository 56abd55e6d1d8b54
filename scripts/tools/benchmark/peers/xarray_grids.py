"""Grids with xarray and flox, on a dask thread for each core."""
import time
from typing import Any, Callable

import dask
import dask.array  # Like the next two, it would otherwise be imported while the clock runs.
import flox.xarray
import netCDF4  # noqa: F401
import numpy as np
import xarray as xr

from tools.benchmark.peers.blockwise import CORES, Peer, save, variable_name

MAP = ["lat", "lon"]


def peer(job: Callable[..., Any], dates: bool = False) -> Peer:
    """Only what the job needs is decoded. A file is one of dask's chunks."""
    def timed(files: list[str], output: str, **more: str) -> tuple[float, str]:
        name = variable_name(files[0])
        with netCDF4.Dataset(files[0]) as file:
            decoded = "scale_factor" in file[name].ncattrs() or file[name][0].mask.any()
        xr.backends.list_engines()
        start = time.perf_counter()
        with dask.config.set(scheduler="threads", num_workers=CORES):
            data = xr.open_mfdataset(files, chunks=-1, combine="nested", concat_dim="time",
                                     data_vars="minimal", coords="minimal", compat="override",
                                     join="override", drop_variables=["time_bnds", "lat_bnds", "lon_bnds"],
                                     engine="netcdf4", decode_times=dates, mask_and_scale=decoded)
            save(job(data[name], **more).values, output)
        return time.perf_counter() - start, output
    return timed


def monthly_means(cells: Any) -> Any:
    return cells.groupby("time.month").mean(skipna=False, engine="flox").transpose("month", ...)


def weights(cells: Any) -> Any:
    return np.cos(np.radians(cells.lat))


def regional_means(cells: Any, areas: str, regions: str) -> Any:
    area, region = xr.load_dataset(areas).areacella.astype("f8"), xr.load_dataset(regions).region
    sums, totals = (flox.xarray.xarray_reduce(values, region, func="sum", engine="numpy",
                                              expected_groups=np.unique(region)[1:])
                    for values in (cells * area, area))
    return sums / totals


def yearly_anomalies(cells: Any) -> Any:
    offsets = abs(cells.groupby("time.month") - monthly_means(cells).compute())
    return offsets.groupby("time.year").mean(skipna=False, engine="flox").astype("f4")


climatology = peer(monthly_means, dates=True)
time_mean = peer(lambda cells: cells.mean("time", skipna=False, dtype="f8"))
zonal_mean = peer(lambda cells: cells.mean("lon", skipna=False))
global_mean = peer(lambda cells: cells.mean("lon", skipna=False).weighted(weights(cells)).mean("lat")
                   .astype("f4"))
masked_mean = peer(lambda cells: cells.weighted(weights(cells)).mean(MAP))
level_mean = peer(lambda cells: cells.weighted(weights(cells)).mean(MAP).sortby("plev"))
deviation = peer(lambda cells: cells.std("time", ddof=1, skipna=False, dtype="f8"))
regional_mean = peer(regional_means)
anomalies = peer(yearly_anomalies, dates=True)
daily_maxima = peer(lambda cells: cells.resample(time="1D").max(skipna=False, engine="flox"), dates=True)
quantile = peer(lambda cells: cells.chunk(time=-1, lat=-(-len(cells.lat) // CORES))
                .quantile(0.9, "time", skipna=False).astype("f4"))
