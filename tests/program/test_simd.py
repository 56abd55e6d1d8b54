"""FANIN_SIMD, and whole jobs with each instruction set."""
import json
import platform

import h5py
import numpy as np

SETS = ["baseline", "avx2", "avx512"]


def instruction_set(fanin, cap):
    lines = fanin("--version", env={"FANIN_SIMD": cap}).stdout.splitlines()
    return lines[1].removeprefix("instruction set: ")


def test_the_cap_only_lowers_the_set(fanin):
    best = instruction_set(fanin, "")
    assert platform.machine() == "x86_64" or best == "baseline"
    for cap in SETS:
        assert instruction_set(fanin, cap) == min(cap, best, key=SETS.index)


def test_a_wrong_cap_is_refused(fanin):
    for arguments in (["--version"], ["wordcount", "-"]):
        result = fanin(*arguments, env={"FANIN_SIMD": "avx"})
        assert result.status == 2
        assert 'FANIN_SIMD is "avx", but must be baseline, avx2 or avx512' in result.stderr


def test_every_format_gives_the_same_result_with_every_set(fanin, tmp_path):
    random = np.random.default_rng(1)
    rows = 5000
    columns = {"k": random.integers(-2000, 9000, rows) // 500 * 500, "x": random.normal(size=rows),
               "f": (random.integers(0, 4096, rows) / 64).astype("f4")}
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.update(columns)
    (tmp_path / "in.csv").write_text(
        "k,x,f\n" + "".join(f"{k},{float(x)!r},{float(f)!r}\n" for k, x, f in zip(*columns.values())))
    assert fanin("select", "in.h5", "-o", "in.parquet").status == 0

    results = []
    for cap in ("baseline", "avx2"):
        for name in ("in.csv", "in.h5", "in.parquet"):
            result = fanin("groupby", name, "--where", "x*2<3", "--by", "k,b=bin(f,16)", "--agg", "sum:x",
                           "--agg", "mean:f", "--agg", "max:x", "--agg", "count", "--sort",
                           "--metrics", "metrics.json", "--overwrite", env={"FANIN_SIMD": cap})
            results.append(result.rows())
        metrics = json.loads((tmp_path / "metrics.json").read_text())
        assert metrics["run"]["instruction_set"] == instruction_set(fanin, cap)
    assert sum(int(row[-1]) for row in results[0][1:]) == np.sum(columns["x"] * 2 < 3)
    assert all(result == results[0] for result in results)
