"""Climate grids in netCDF-4 and particles in HDF5, against numpy, CDO, xarray and fast-histogram."""
import functools
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

from tools.benchmark import grid_answers, grid_inputs
from tools.benchmark.bench import Bench
from tools.benchmark.contest import Contest

# Each module of peers/ has a function for each job that its peer does.
ON_GRIDS = {"numpy": "numpy_grids", "CDO": "cdo_grids", "xarray": "xarray_grids"}
WITHOUT_CDO = {name: module for name, module in ON_GRIDS.items() if name != "CDO"}
ON_IDS = {"numpy": "numpy_particles"}
ON_BINS = {**ON_IDS, "fast-histogram": "histogram_particles"}
# A peer already has a process or thread on each core. malloc keeps what is freed, which saves page faults.
SETTINGS = {"OMP_NUM_THREADS": "1", "MALLOC_MMAP_THRESHOLD_": str(2**25),
            "MALLOC_TRIM_THRESHOLD_": str(2**30)}


@dataclass(frozen=True)
class Job:
    """One question, which several cases may put to different files."""
    name: str
    command: str  # With {files}, {variable}, {areas} and {regions}.
    peers: dict[str, str]
    ending: str = "nc"


CLIMATOLOGY = Job("climatology", "groupby {files} --by month=month(time),lat,lon --agg value=mean:{variable}",
                  ON_GRIDS)
GLOBAL_MEAN = Job("global_mean", "groupby {files} --by time --agg value=mean:{variable}@cos(radians(lat))",
                  ON_GRIDS)
TIME_MEAN = Job("time_mean", "groupby {files} --by lat,lon --agg value=mean:{variable}", ON_GRIDS)
ZONAL_MEAN = Job("zonal_mean", "groupby {files} --by time,lat --agg value=mean:{variable}", ON_GRIDS)
LEVEL_MEAN = Job("level_mean",
                 "groupby {files} --by time,plev --agg value=mean:{variable}@cos(radians(lat))", ON_GRIDS)
MASKED_MEAN = Job("masked_mean", GLOBAL_MEAN.command, ON_GRIDS)
DEVIATION = Job("deviation", "groupby {files} --by lat,lon --agg value=std:{variable}", ON_GRIDS)
REGIONAL_MEAN = Job("regional_mean", "groupby {files} --join {areas} --join {regions} --where region>0 "
                    "--by time,region --agg value=mean:{variable}@areacella", WITHOUT_CDO)
ANOMALIES = Job("anomalies", "transform {files} --by month(time),lat,lon --agg normal=mean:{variable} "
                "then groupby --by year=year(time),lat,lon --agg value=mean:abs({variable}-normal)", ON_GRIDS)
DAILY_MAXIMA = Job("daily_maxima", "groupby {files} --by day=date(time),lat,lon --agg value=max:{variable}",
                   ON_GRIDS)
QUANTILE = Job("quantile", "groupby {files} --by lat,lon --agg value=quantile:{variable}:0.9", ON_GRIDS)

GAS = "groupby {files} --table /PartType0"
BY_HALO = "--by key=HaloID --agg value=sum:Masses"
IMAGE = Job("image", f"{GAS} --by x=bin(Coordinates[0],0.2),y=bin(Coordinates[1],0.2) --agg value=sum:Masses",
            ON_BINS)
PROFILE = Job("profile", f"{GAS} --let r=hypot(Coordinates[0]-50,Coordinates[1]-50,Coordinates[2]-50) "
              "--where r<50 --by shell=bin(r,0.5) --agg value=mean:Temperature@Masses", ON_BINS)
PHASES = Job("phases", f"{GAS} --by rho=bin(log10(Density),0.05),T=bin(log10(Temperature),0.05) "
             "--agg value=sum:Masses", ON_BINS)
SORTED_HALOES = Job("sorted_haloes", "groupby {files} --table /PartType4 " + BY_HALO, ON_IDS, "h5")
UNSORTED_HALOES = Job("unsorted_haloes", f"{GAS} {BY_HALO}", ON_IDS, "h5")
KINDS = Job("kinds", "groupby {files} --table /particles --by key=Kind --agg value=mean:Temperature@Masses",
            ON_IDS, "h5")


def climate(name: str, files: Optional[int] = None) -> Callable[[Bench], list[Path]]:
    return lambda bench: grid_inputs.climate(bench, name)[:files]


def contest(job: Job, find_files: Callable[[Bench], list[Path]], note: str, bench: Bench) -> Contest:
    files = find_files(bench)
    joined = grid_inputs.climate(bench, "fixed") if "--join" in job.command else []
    fixed = dict(zip(["areas", "regions"], joined))
    command = job.command.format(files=shlex.join(map(str, files)), variable=files[0].name.partition("_")[0],
                                 **{name: shlex.quote(str(path)) for name, path in fixed.items()})
    peers = [bench.peer_in(grid_inputs.python(bench), SETTINGS, name, f"{module}.{job.name}",
                           {"files": files, "output": bench.work / f"{module}.h5", **fixed})
             for name, module in job.peers.items()]
    return Contest([bench.fanin(*shlex.split(command), ending=job.ending, hdf5=True), *peers],
                   functools.partial(grid_answers.difference, bench.rows), note)


CASES = {name: functools.partial(contest, *case) for name, case in {
    "climatology": (CLIMATOLOGY, climate("tas"), "mean by month, lat, lon"),
    "global_mean": (GLOBAL_MEAN, climate("tas"), "area-weighted mean by time"),
    "image": (IMAGE, grid_inputs.snapshot, "mass in 500 x 500 bins"),
    "haloes": (SORTED_HALOES, grid_inputs.snapshot, "mass by sorted halo id"),
    "zonal": (ZONAL_MEAN, climate("tas", 6), "mean by time, lat"),
    "levels": (LEVEL_MEAN, climate("ta"), "area-weighted mean by time, level"),
    "land_mask": (MASKED_MEAN, climate("tos"), "area-weighted mean by time, with fill values"),
    "deviation": (DEVIATION, climate("tos"), "std by lat, lon, with fill values"),
    "packed": (CLIMATOLOGY, climate("tas-packed"), "a climatology of packed shorts"),
    "gzip": (TIME_MEAN, climate("tas-gzip"), "mean by lat, lon, of gzip chunks"),
    "time_chunks": (TIME_MEAN, climate("tas-series"), "mean by lat, lon, of chunks along time"),
    "float64": (CLIMATOLOGY, climate("tas-float64"), "a climatology of doubles"),
    "regions": (REGIONAL_MEAN, climate("tas", 6), "mean by time, region, with joined area and mask"),
    "anomalies": (ANOMALIES, climate("tas", 4), "mean absolute anomaly by year, lat, lon"),
    "daily_maxima": (DAILY_MAXIMA, climate("tas-hourly"), "max by day, lat, lon, of hourly steps"),
    "quantiles": (QUANTILE, climate("tas", 2), "the 0.9 quantile by lat, lon"),
    "profile": (PROFILE, grid_inputs.snapshot, "mass-weighted temperature by radius"),
    "phases": (PHASES, grid_inputs.snapshot, "mass by log density and log temperature"),
    "unsorted_haloes": (UNSORTED_HALOES, grid_inputs.snapshot, "mass by unsorted halo id"),
    "compound": (KINDS, grid_inputs.records, "a weighted mean by kind, of a compound table"),
}.items()}
