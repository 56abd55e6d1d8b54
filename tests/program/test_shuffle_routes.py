"""Group-bys whose shuffle goes by host, on 7 ranks that are treated as hosts of 3."""
import json

import h5py
import numpy as np
import pytest

KEYS, RANKS = 3000, 7


@pytest.fixture
def table(tmp_path):
    """Each rank's seventh of the rows has every key."""
    rng = np.random.default_rng(1)
    dense = np.tile(np.arange(KEYS), RANKS)
    with h5py.File(tmp_path / "t.h5", "w") as file:
        file["dense"] = dense
        file["sparse"] = dense * 1_000_003
        file["x"] = rng.normal(size=dense.size) * np.where(rng.random(dense.size) < 0.003, 1e40, 1)
        file["n"] = rng.integers(0, 2, dense.size)
        file["word"] = rng.choice([b"ash", b"elm", b"fir", b"oak"], dense.size)
    return "t.h5"


def bytes_between_thirds(metrics):
    stages = [(rank, stage) for rank, entry in enumerate(metrics["ranks"]) for stage in entry["stages"]]
    return sum(size for rank, stage in stages for peer, size in stage["bytes_to_rank"]
               if peer // 3 != rank // 3)


@pytest.mark.parametrize("key, aggregates", [
    ("dense", ["count", "sum:x", "mean:x@n", "min:x", "argmax:x:n"]),
    ("sparse", ["count", "sum:x", "max:word", "approx_distinct:n"]),
    ("sparse", ["count_distinct:n"]),
])
def test_hosts_combine_without_changing_a_bit(fanin, table, tmp_path, key, aggregates):
    job = ["groupby", table, "--by", key, "--partitions", RANKS, "--metrics", "m.json", "--overwrite"]
    job += [word for aggregate in aggregates for word in ("--agg", aggregate)]
    rows, traffic = {}, {}
    for route in ["flat", "3"]:
        rows[route] = sorted(fanin(*job, "--shuffle", route, ranks=RANKS).rows())
        traffic[route] = bytes_between_thirds(json.loads((tmp_path / "m.json").read_text()))
    assert rows["3"] == rows["flat"] and len(rows["3"]) == KEYS + 1
    assert 0 < traffic["3"] < 0.85 * traffic["flat"]
