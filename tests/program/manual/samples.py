"""The small input files that the manual's commands name."""
import gzip
import shutil

import h5py
import numpy as np
import pandas as pd
import xarray as xr

BOX = 100.0


def write_pieces(folder, group, columns, pieces=3):
    folder.mkdir()
    for piece in range(pieces):
        with h5py.File(folder / f"part.{piece}.hdf5", "w") as file:
            file.create_group("Header").attrs["BoxSize"] = BOX
            for name, values in columns.items():
                file[f"{group}/{name}"] = np.array_split(values, pieces)[piece]


def temperatures(folder, calendar):
    """Writes two files with their own time units and some fill values, and returns all that they hold."""
    random = np.random.default_rng(3)
    for year, units, step in [(1999, "days", 5.5), (2003, "hours", 132)]:
        tas = random.normal(285, 10, (250, 9, 6)).astype("f4")
        tas[random.random(tas.shape) < 0.1] = np.nan
        time = ("time", np.arange(250) * step, {"units": f"{units} since {year}-01-01", "calendar": calendar})
        grid = {"time": time, "lat": np.linspace(-80, 80, 9), "lon": np.arange(6) * 60.0}
        xr.Dataset({"tas": (("time", "lat", "lon"), tas, {"units": "K"})}, grid).to_netcdf(
            folder / f"tas_{year}.nc", encoding={"tas": {"_FillValue": 1e20, "zlib": True}})
    return xr.concat([xr.load_dataset(path).tas.astype("f8") for path in sorted(folder.glob("*.nc"))], "time")


def accounting(path):
    random = np.random.default_rng(4)
    starts = pd.Timestamp("2026-01-01") + pd.to_timedelta(random.integers(0, 300 * 86400, 500), "s")
    jobs = pd.DataFrame({"JobID": [f"{i}_{i % 7}" if i % 5 == 0 else str(i) for i in range(500)],
                         "User": random.choice(["007", *(f"u{i}" for i in range(8))], 500),
                         "Account": random.choice(["astro", "bio", "geo", "007"], 500),
                         "Start": starts.strftime("%Y-%m-%dT%H:%M:%S"),
                         "CPUTimeRAW": random.integers(0, 10**7, 500)})
    jobs.loc[::50, ["Start", "CPUTimeRAW"]] = "Unknown", 0
    jobs.loc[::75, ["Start", "CPUTimeRAW"]] = "None", 0
    jobs.to_csv(path, sep="|", index=False)
    return jobs.assign(hours=jobs.CPUTimeRAW / 3600)


def write_simulation(folder, random):
    rows, halos = 600, 6
    halo = random.integers(-1, halos, rows)
    particles = {"Coordinates": random.normal(50, 3, (rows, 3)), "Velocities": random.normal(0, 9, (rows, 3)),
                 "Halo": halo, "HaloID": halo}
    for name in ("Masses", "Density", "Temperature", "Temperatures", "Potential"):
        particles[name] = random.lognormal(0, 1, rows).astype("f4")
    write_pieces(folder / "snap", "PartType0", particles)
    shutil.copy(folder / "snap/part.0.hdf5", folder / "snap.0.hdf5")
    with h5py.File(folder / "snap.0.hdf5", "a") as file:
        file["PartType1/Coordinates"] = particles["Coordinates"]
    write_pieces(folder / "groups", "Group", {
        "GroupPos": random.normal(50, 3, (halos, 3)), "Group_R_Crit200": random.uniform(3, 6, halos),
        "GroupLen": np.arange(halos) * 20, "GroupMass": np.arange(halos) + 0.5})

    atoms = "".join(f"{atom} {1 + atom % 2} {atom / 8} {-atom}\n" for atom in range(1, 5))
    dump = "".join(f"ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF ATOMS\n4\nITEM: BOX BOUNDS pp pp pp\n"
                   f"0 4\n0 4\n0 4\nITEM: ATOMS id type zs c_pe\n{atoms}" for step in (0, 5000))
    (folder / "melt.lammpstrj").write_text(dump)
    (folder / "dump.0.gz").write_bytes(gzip.compress(dump.encode()))


def write_climate(folder, random):
    tas = temperatures(folder, "standard")
    shutil.copy(folder / "tas_1999.nc", folder / "tas.nc")
    (folder / "tas").mkdir()
    for path in folder.glob("tas_*.nc"):
        shutil.copy(path, folder / "tas")
    for file, name in [("area", "area"), ("areacella", "areacella"), ("regions", "region")]:
        values = random.integers(1, 4, (tas.lat.size, tas.lon.size))
        xr.DataArray(values, {"lat": tas.lat, "lon": tas.lon}, name=name).to_netcdf(folder / f"{file}.nc")


def write_tables(folder, random, fanin):
    rows = 200
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(random.integers(0, 90, rows), "D")
    sales = pd.DataFrame({"region": random.choice(["east", "north", "west"], rows),
                          "item": random.choice(["tea", "rice"], rows), "date": days,
                          "price": random.integers(1, 40, rows) / 4, "count": random.integers(1, 9, rows),
                          "weight": random.integers(1, 9, rows)})
    sales.to_csv(folder / "sales.csv", index=False)
    sales.to_csv(folder / "sales.csv.gz", index=False)

    dose = random.uniform(0, 10, rows)
    cured = random.normal(dose, 3) > 5
    trials = pd.DataFrame({"id": range(rows), "dose": dose, "age": random.integers(20, 80, rows)})
    for name, table in [("trials", trials.assign(cured=cured * 1, outcome=np.where(cured, "cured", "ill"))),
                        ("readings", trials), ("points", trials), ("centres", trials[:3])]:
        table.to_csv(folder / f"{name}.csv", index=False)
    with h5py.File(folder / "events.h5", "w") as file:
        file.update(id=np.arange(rows), energy=20 * dose, kind=np.where(cured, b"signal", b"noise"))

    accounting(folder / "jobs.txt")
    shutil.copy(folder / "jobs.txt", folder / "sacct.txt")
    (folder / "projects.csv").write_text("Account,Faculty\nastro,Physics\nbio,Life\ngeo,Physics\n007,Law\n")

    (folder / "data").mkdir()
    for part in range(2):
        columns = {"id": random.integers(0, 9, rows), "x": random.normal(size=rows)}
        pd.DataFrame(columns).to_csv(folder / f"data/{part}.csv", index=False)
        with h5py.File(folder / f"data/{part}.h5", "w") as file:
            file.update(columns)

    with h5py.File(folder / "pbmc.h5ad", "w") as file:
        file.update({"obs/cell_type/codes": np.arange(4, dtype="i1") % 2, "obs/n_genes": [10, 20, 30, 60],
                     "obs/cell_type/categories": [b"B", b"T"]})
        file["obs/cell_type"].attrs["encoding-type"] = "categorical"

    for day in ("2026-01-31", "2026-02-01"):
        (folder / f"events/day={day}").mkdir(parents=True)
        fanin("select", folder / "sales.csv", "--columns", "region,amount=price",
              "-o", folder / f"events/day={day}/part-0.parquet").rows()


def write_samples(folder, fanin):
    random = np.random.default_rng(0)
    write_simulation(folder, random)
    write_climate(folder, random)
    write_tables(folder, random, fanin)
    text = b"to be or not to be\n"
    for name, content in [("books/hamlet.txt", text), ("logs/1.gz", gzip.compress(text))]:
        (folder / name).parent.mkdir()
        (folder / name).write_bytes(content)
