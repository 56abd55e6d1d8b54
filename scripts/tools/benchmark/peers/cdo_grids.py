"""Grids with a CDO process on each core. h5py joins their results, sooner than one more CDO would."""
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Callable, Sequence

import h5py
import numpy as np

from tools.benchmark.peers.blockwise import CORES, Peer, save, shares, variable_name

CDO = ["cdo", "-s", "-O", "--no_history", "-f", "nc4"]
SCRATCH = Path(os.environ["PEER_SCRATCH"])
ENVIRONMENT = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
               "CDO_PCTL_NBINS": "1500"}  # Percentiles are exact with twice as many bins as steps.


class Cdo:
    """Runs CDO on some files, and counts how often it has waited for it to start."""

    def __init__(self, files: list[str]) -> None:
        self.files, self.name, self.starts = files, variable_name(files[0]), 0

    def run(self, commands: Sequence[Sequence[object]]) -> list[Path]:
        self.starts += 1
        outputs = [SCRATCH / f"cdo-{place}.nc" for place in range(len(commands))]
        processes = [subprocess.Popen([*CDO, *map(str, command), output], env=ENVIRONMENT)
                     for command, output in zip(commands, outputs)]
        if any([process.wait() for process in processes]):
            sys.exit("CDO failed")
        return outputs

    def series(self, files: Sequence[str]) -> list[str]:
        return list(files) if len(files) == 1 else [f"-select,name={self.name}", "[", *files, "]"]

    def read(self, outputs: list[Path]) -> list[Any]:
        arrays = []
        for output in outputs:
            with h5py.File(output) as file:
                values, fill = file[self.name][:], file[self.name].attrs["_FillValue"]
                values[values == fill] = np.nan
                arrays.append(values)
        return arrays

    def on_shares(self, *operators: object) -> list[Any]:
        return self.read(self.run([[*operators, *self.series(files)] for files in shares(self.files)]))

    def along_time(self, *operators: object) -> Any:
        return np.concatenate(self.on_shares(*operators))

    def averaged(self, *operators: object) -> Any:
        """All files are equally long."""
        parts = zip(self.on_shares(*operators), shares(self.files))
        return sum(part * (len(files) / len(self.files)) for part, files in parts)

    def on_bands(self, command: Callable[[list[str]], list[str]]) -> Any:
        """For statistics whose parts cannot be joined. `command` gets the words that give a band's series."""
        with h5py.File(self.files[0]) as file:
            _, height, width = file[self.name].shape
        bands = [[f"-selindexbox,1,{width},{rows[0] + 1},{rows[-1] + 1}", *self.series(self.files)]
                 for rows in shares(range(height))]
        return np.concatenate(self.read(self.run([command(band) for band in bands])), axis=1)


def peer(job: Callable[[Cdo], Any]) -> Peer:
    """Leaves out, for each start, the least time that CDO takes to write one number."""
    def seconds(work: Callable[[], object]) -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    def timed(files: list[str], output: str) -> tuple[float, str]:
        start_up = min(seconds(lambda: Cdo(files).run([["-const,0,r1x1"]] * CORES)) for _ in range(2))
        cdo = Cdo(files)
        return seconds(lambda: save(job(cdo), output)) - cdo.starts * start_up, output
    return timed


@peer
def anomalies(cdo: Cdo) -> Any:
    normals = cdo.averaged("-ymonmean")
    means = (SCRATCH / "cdo-0.nc").rename(SCRATCH / "cdo-normals.nc")  # It has the right dimensions.
    with h5py.File(means, "r+") as file:
        file[cdo.name][:] = normals
    return np.concatenate(cdo.read(cdo.run([["-yearmean", "-abs", "-ymonsub", *cdo.series(files), means]
                                            for files in shares(cdo.files)])))


climatology = peer(lambda cdo: cdo.averaged("-b", "F32", "-ymonmean"))
time_mean = peer(lambda cdo: cdo.averaged("-timmean"))
global_mean = masked_mean = peer(lambda cdo: cdo.along_time("-fldmean"))
level_mean = peer(lambda cdo: cdo.along_time("-fldmean")[:, ::-1])  # By rising pressure.
zonal_mean = peer(lambda cdo: cdo.along_time("-zonmean"))
daily_maxima = peer(lambda cdo: cdo.along_time("-daymax"))
deviation = peer(lambda cdo: cdo.on_bands(lambda band: ["-timstd1", *band]))
quantile = peer(lambda cdo: cdo.on_bands(
    lambda band: ["--percentile", "linear", "-timpctl,90", *band, "-timmin", *band, "-timmax", *band]))
