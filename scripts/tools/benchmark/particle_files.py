"""Seeded particles in a periodic box, in HDF5 as Gadget and Arepo write them."""
from pathlib import Path
from typing import Any, Callable

import h5py
import numpy as np

FILES = 8
BOX = 100
PIXEL = 0.2


def halo_ids(particles: int) -> Any:
    """Sorted. A halo has 500 particles on average, and the largest come first, as in a group catalogue."""
    sizes = np.arange(1, max(2, particles // 500) + 1) ** -0.7
    ends = (np.cumsum(sizes) / sizes.sum() * particles).round().astype(int)
    return np.repeat(np.arange(len(ends), dtype="i4"), np.diff(ends, prepend=0))


def masses(count: int, random: Any) -> Any:
    return np.exp(random.standard_normal(count, "f4") * 0.3) * 1e-3


def places(hosts: Any, random: Any) -> Any:
    """Half lie around their halo's centre, and the others anywhere."""
    centres = np.random.default_rng(0).random((hosts.max() + 1, 3), "f4") * BOX
    spread = np.where(random.random(len(hosts), "f4") < 0.5, np.float32(0.4), np.float32(BOX))
    values = (centres[hosts] + random.standard_normal((len(hosts), 3), "f4") * spread[:, None]) % BOX
    # fanin and the peers round a pixel's edge differently, so no particle lies on one.
    values[values == ((values / PIXEL).round().astype("f8") * PIXEL).astype("f4")] = PIXEL / 2
    return values


def gas(ids: Any, piece: int) -> dict[str, Any]:
    """In no order."""
    random = np.random.default_rng([1, piece])
    hosts = random.permutation(ids[piece::FILES])
    density = random.standard_normal(len(hosts), "f4") * 1.2
    heat = 5 + 0.4 * density + random.standard_normal(len(hosts), "f4") * 0.6
    return {"Coordinates": places(hosts, random), "Masses": masses(len(hosts), random), "HaloID": hosts,
            "Density": 10 ** density, "Temperature": 10 ** heat}


def stars(ids: Any, piece: int) -> dict[str, Any]:
    """In the order of their haloes."""
    hosts = np.array_split(ids, FILES)[piece]
    return {"HaloID": hosts, "Masses": masses(len(hosts), np.random.default_rng([2, piece]))}


def write_pieces(particles: int, folder: Path, fill: Callable[[Any, Any, int], None]) -> None:
    folder.mkdir()
    ids = halo_ids(particles)
    for piece in range(FILES):
        with h5py.File(folder / f"snap.{piece}.hdf5", "w") as file:
            file.create_group("Header").attrs.update({"BoxSize": float(BOX), "Haloes": ids[-1] + 1})
            fill(file, ids, piece)


def write_snapshot(particles: int, folder: Path) -> None:
    def fill(file: Any, ids: Any, piece: int) -> None:
        file.create_group("PartType0").update(gas(ids, piece))
        file.create_group("PartType4").update(stars(ids, piece))
    write_pieces(particles, folder, fill)


def write_records(particles: int, folder: Path) -> None:
    """One compound dataset a file, of 40 bytes a particle."""
    def fill(file: Any, ids: Any, piece: int) -> None:
        columns = gas(ids, piece)
        count = len(columns["Masses"])
        columns["ParticleID"] = np.arange(count) * FILES + piece
        records = np.empty(count, [(name, column.dtype, column.shape[1:]) for name, column in columns.items()]
                           + [("Kind", "i4")])
        records["Kind"] = np.random.default_rng([3, piece]).integers(0, 6, count)
        for name, column in columns.items():
            records[name] = column
        file["particles"] = records
    write_pieces(particles, folder, fill)
