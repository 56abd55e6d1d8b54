"""Runs the commands of docs/recipes.md on generated data, and checks them with numpy, pandas and xarray."""
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from manual.blocks import ROOT, blocks_of
from manual.samples import BOX, accounting, temperatures, write_pieces

RECIPES = {re.search(r"-o (\w+)\.csv", block.text)[1]: block.text
           for block in blocks_of(ROOT / "docs/recipes.md")}
PARTICLES = 20000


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


def snapshot(folder, centres, **others):
    random = np.random.default_rng(1)
    gas = {"Coordinates": random.normal(centres, 3, (PARTICLES, 3)) % BOX,
           "Masses": random.uniform(1, 2, PARTICLES).astype("f4"),
           "Temperatures": random.lognormal(10, 2, PARTICLES).astype("f4")}
    write_pieces(folder / "snap", "PartType0", gas | others)
    return {name: values.astype("f8") for name, values in gas.items()}


def assert_histogram(result, column, values, edges, weights=None, per=None):
    filled = np.histogram(values, edges)[0] > 0
    expected = np.histogram(values, edges, weights=weights)[0][filled]
    if per is not None:
        expected /= np.histogram(values, edges, weights=per)[0][filled]
    np.testing.assert_array_equal(result.iloc[:, 0], edges[:-1][filled])
    np.testing.assert_allclose(result[column], expected, rtol=1e-9)


def assert_rows(result, expected):
    """The result has the rows of `expected` in their order: first its index, then its values."""
    pd.testing.assert_frame_equal(result, expected.reset_index(), check_dtype=False, rtol=1e-11, atol=1e-11)


def test_every_recipe_is_checked():
    assert set(RECIPES) == set(re.findall(r'cook\("(\w+)"\)', Path(__file__).read_text()))


def test_radial_profile(cook, tmp_path):
    gas = snapshot(tmp_path, 50)
    radius = np.linalg.norm(gas["Coordinates"] - 50, axis=1)
    result, edges = cook("profile"), np.arange(51) / 10
    assert_histogram(result, "count", radius, edges)
    assert_histogram(result, "T", radius, edges, gas["Masses"] * gas["Temperatures"], per=gas["Masses"])


def test_halo_profiles(cook, tmp_path):
    """The catalogue has 12 files, so that their natural order matters. One halo lies on the box's edges."""
    random = np.random.default_rng(5)
    centres, sizes = random.uniform(0, BOX, (30, 3)), random.uniform(3, 6, 30)
    centres[17] = 1, 99, 50
    write_pieces(tmp_path / "groups", "Group", {"GroupPos": centres, "Group_R_Crit200": sizes}, pieces=12)
    halo = random.integers(-1, 30, PARTICLES)
    gas = snapshot(tmp_path, centres[halo], HaloID=halo)

    apart = np.abs(gas["Coordinates"] - centres[halo])
    radius = np.linalg.norm(np.minimum(apart, BOX - apart), axis=1) / sizes[halo]
    particles = pd.DataFrame({"HaloID": halo, "r": np.floor(radius * 10) / 10, "M": gas["Masses"]})
    assert_rows(cook("halo_profiles"), particles[halo >= 0].groupby(["HaloID", "r"]).M.sum())


def test_halo_mass_function(cook, tmp_path):
    length = (20 * (1 + np.random.default_rng(2).pareto(0.9, 5000))).astype("i4")
    mass = (length * 0.0137).astype("f4")
    write_pieces(tmp_path / "groups", "Group", {"GroupLen": length, "GroupMass": mass})
    logs = np.log10(mass[length >= 32].astype("f8") * 1e10)
    result, edges = cook("mass_function"), np.arange(80) / 4
    assert_histogram(result, "count", logs, edges)
    assert_histogram(result, "density", logs, edges, np.full(len(logs), 4 / BOX**3))


def weighted_means(tas, weights, period):
    means = {key: float(values.weighted(weights).mean()) for key, values in tas.groupby(f"time.{period}")}
    return pd.Series(means, name="tas").rename_axis(period)


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
def test_monthly_means(cook, tmp_path, calendar):
    tas = temperatures(tmp_path, calendar)
    assert_rows(cook("climatology"), weighted_means(tas, np.cos(np.deg2rad(tas.lat)), "month"))


def test_anomalies(cook, tmp_path):
    months = temperatures(tmp_path, "noleap").groupby("time.month")
    maps = (months - months.mean()).groupby("time.year").mean()
    assert_rows(cook("anomalies"), maps.transpose("year", "lat", "lon").to_series().rename("anomaly"))


def test_regional_means(cook, tmp_path):
    """The file of areas has its axes swapped and its latitudes reversed."""
    tas = temperatures(tmp_path, "standard")
    random = np.random.default_rng(6)
    grid = {"lat": tas.lat, "lon": tas.lon}
    area = xr.DataArray(random.uniform(1e9, 9e9, (9, 6)), grid, name="areacella")
    area[::-1].transpose().to_netcdf(tmp_path / "areacella.nc")
    region = xr.DataArray(random.choice([1, 2, 10, np.nan], (9, 6)), grid, name="region")
    region.to_netcdf(tmp_path / "regions.nc", encoding={"region": {"dtype": "i2", "_FillValue": -1}})

    means = {number: weighted_means(tas.where(region == number), area, "year") for number in (1, 2, 10)}
    assert_rows(cook("regional_means"), pd.concat(means, names=["region"]))


def test_core_hours(cook, tmp_path):
    jobs = accounting(tmp_path / "sacct.txt")
    jobs["month"] = pd.to_datetime(jobs.Start, errors="coerce").dt.month.fillna(0)
    assert_rows(cook("core_hours").fillna({"month": 0}), jobs.groupby(["User", "month"]).hours.sum())


def test_core_hours_by_faculty(cook, tmp_path):
    jobs = accounting(tmp_path / "jobs.txt")
    projects = pd.DataFrame({"Account": ["geo", "007", "7", "astro", "bio"],
                             "Faculty": ["Physics", "Law", "Arts", "Physics", "Life, Earth"]})
    projects.to_csv(tmp_path / "projects.csv", index=False)
    hours = jobs.merge(projects, validate="many_to_one").groupby("Faculty").hours.sum()
    assert_rows(cook("faculties"), hours.sort_values(ascending=False))


def test_top_users(cook, tmp_path):
    hours = accounting(tmp_path / "jobs.txt").groupby("User").hours.sum()
    users = pd.DataFrame({"hours": hours, "share": hours / hours.sum()})
    assert_rows(cook("top_users"), users.nlargest(5, "share"))
