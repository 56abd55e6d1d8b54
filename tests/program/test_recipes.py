"""Runs the commands of docs/recipes.md on generated data, and checks them with numpy, pandas and xarray."""
import re
import shlex
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

PAGE = Path(__file__).parents[2] / "docs" / "recipes.md"
RECIPES = {re.search(r"-o (\w+)\.csv", command)[1]: command
           for command in re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.DOTALL)}
BOX = 100.0


@pytest.fixture(params=[1, 3], ids=lambda ranks: f"{ranks}ranks")
def cook(request, fanin, tmp_path):
    """Runs a recipe in the test's folder. `sacct` prints the file sacct.txt."""
    def run(name):
        program = shlex.join(fanin.command(ranks=request.param))
        script = f'fanin() {{ {program} "$@"; }}\nsacct() {{ cat sacct.txt; }}\n{RECIPES[name]}'
        subprocess.run(["bash", "-e", "-c", script], cwd=tmp_path, stdin=subprocess.DEVNULL, check=True,
                       timeout=120)
        return pd.read_csv(tmp_path / f"{name}.csv", float_precision="round_trip")
    return run


def write_pieces(folder, group, columns):
    folder.mkdir()
    for piece in range(3):
        with h5py.File(folder / f"part.{piece}.hdf5", "w") as file:
            file.create_group("Header").attrs["BoxSize"] = BOX
            for name, values in columns.items():
                file[f"{group}/{name}"] = np.array_split(values, 3)[piece]


def snapshot(folder, centre):
    random = np.random.default_rng(1)
    gas = {"Coordinates": random.normal(centre, 3, (20000, 3)) % BOX,
           "Masses": random.uniform(1, 2, 20000).astype("f4"),
           "Temperatures": random.lognormal(10, 2, 20000).astype("f4")}
    write_pieces(folder / "snap", "PartType0", gas)
    return {name: values.astype("f8") for name, values in gas.items()}


def assert_histogram(result, column, values, edges, weights=None, per=None):
    filled = np.histogram(values, edges)[0] > 0
    expected = np.histogram(values, edges, weights=weights)[0][filled]
    if per is not None:
        expected /= np.histogram(values, edges, weights=per)[0][filled]
    np.testing.assert_array_equal(result.iloc[:, 0], edges[:-1][filled])
    np.testing.assert_allclose(result[column], expected, rtol=1e-9)


def test_every_recipe_is_checked():
    assert set(RECIPES) == {"profile", "periodic", "mass_function", "climatology", "core_hours"}


def test_radial_profile(cook, tmp_path):
    gas = snapshot(tmp_path, 50)
    radius = np.linalg.norm(gas["Coordinates"] - 50, axis=1)
    result, edges = cook("profile"), np.arange(51) / 10
    assert_histogram(result, "count", radius, edges)
    heat = gas["Masses"] * gas["Temperatures"]
    assert_histogram(result, "mean_Temperatures", radius, edges, heat, per=gas["Masses"])


def test_periodic_profile(cook, tmp_path):
    gas = snapshot(tmp_path, [1, 99, 50])
    apart = np.abs(gas["Coordinates"] - [1, 99, 50])
    radius = np.linalg.norm(np.minimum(apart, BOX - apart), axis=1)
    assert_histogram(cook("periodic"), "sum_Masses", radius, np.arange(51) / 10, gas["Masses"])


def test_halo_mass_function(cook, tmp_path):
    length = (20 * (1 + np.random.default_rng(2).pareto(0.9, 5000))).astype("i4")
    mass = (length * 0.0137).astype("f4")
    write_pieces(tmp_path / "groups", "Group", {"GroupLen": length, "GroupMass": mass})
    logs = np.log10(mass[length >= 32].astype("f8") * 1e10)
    result, edges = cook("mass_function"), np.arange(80) / 4
    assert_histogram(result, "count", logs, edges)
    assert_histogram(result, "sum_density", logs, edges, np.full(len(logs), 4 / BOX**3))


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
def test_monthly_means(cook, tmp_path, calendar):
    random = np.random.default_rng(3)
    for year, units, step in [(1999, "days", 5.5), (2003, "hours", 132)]:
        tas = random.normal(285, 10, (250, 9, 6)).astype("f4")
        tas[random.random(tas.shape) < 0.1] = np.nan
        time = ("time", np.arange(250) * step, {"units": f"{units} since {year}-01-01", "calendar": calendar})
        grid = {"time": time, "lat": np.linspace(-80, 80, 9), "lon": np.arange(6) * 60.0}
        xr.Dataset({"tas": (("time", "lat", "lon"), tas, {"units": "K"})}, grid).to_netcdf(
            tmp_path / f"tas_{year}.nc", encoding={"tas": {"_FillValue": 1e20, "zlib": True}})

    tas = xr.concat([xr.load_dataset(path).tas.astype("f8") for path in tmp_path.glob("*.nc")], "time")
    weights = np.cos(np.deg2rad(tas.lat))
    months = tas.groupby("time.month")
    result = cook("climatology")
    assert dict(zip(result.m, result.mean_tas)) == pytest.approx(
        {month: float(values.weighted(weights).mean()) for month, values in months}, rel=1e-11)


def test_core_hours(cook, tmp_path):
    """The listing is short, since the launcher of MPICH gives up on more than 64 KiB of waiting input."""
    random = np.random.default_rng(4)
    starts = pd.Timestamp("2026-01-01") + pd.to_timedelta(random.integers(0, 300 * 86400, 500), "s")
    jobs = pd.DataFrame({"JobID": [f"{i}_{i % 7}" if i % 5 == 0 else str(i) for i in range(500)],
                         "User": random.choice(["u1", "u2", "007"], 500),
                         "Start": starts.strftime("%Y-%m-%dT%H:%M:%S"),
                         "CPUTimeRAW": random.integers(0, 10**7, 500)})
    jobs.loc[::50, ["Start", "CPUTimeRAW"]] = "Unknown", 0
    jobs.loc[::75, ["Start", "CPUTimeRAW"]] = "None", 0
    steps = [jobs.assign(JobID=jobs.JobID + step, User="") for step in (".batch", ".0")]
    listing = pd.concat([jobs, *steps]).sort_index(kind="stable")
    listing.to_csv(tmp_path / "sacct.txt", sep="|", index=False)

    month = pd.to_datetime(jobs.Start, errors="coerce").dt.month.fillna(0)
    expected = jobs.CPUTimeRAW.groupby([jobs.User, month]).sum() / 3600
    result = cook("core_hours").fillna({"m": 0})
    hours = result.set_index(["User", "m"]).sum_hours
    assert hours.to_dict() == pytest.approx(expected.to_dict(), rel=1e-12)
