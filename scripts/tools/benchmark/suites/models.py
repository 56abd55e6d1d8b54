"""One iteration of logreg and of kmeans (a tenth of --rows, 50 features), against scikit-learn."""
import csv
import re
from pathlib import Path
from typing import Any, Optional

import h5py
import numpy as np

from tools.benchmark.bench import Bench
from tools.benchmark.contest import Case, Contender, Contest, Timing
from tools.common import Failure, run

FEATURES = 50
LLOYD_ITERATIONS = 10


def samples(bench: Bench) -> Path:
    """Correlated features, so that neither job is done after a step or two."""
    def write(path: Path) -> None:
        random = np.random.default_rng(1)
        rows = max(1000, bench.rows // 10)
        mixing = np.eye(FEATURES) + random.normal(size=(FEATURES, FEATURES)) / 15
        x = random.normal(size=(rows, FEATURES)) @ mixing
        with h5py.File(path, "w") as file:
            file["x"] = x
            file["y"] = (x @ random.normal(size=FEATURES) / 4 + random.logistic(size=rows) > 0).astype("i1")
    return bench.cached("samples.h5", write)


def iterating(bench: Bench, labels: int, *arguments: object) -> Contender:
    """Its answer is the result's numbers, without the first `labels` columns."""
    def timed() -> Timing:
        done = run([*bench.mpi("fanin"), *arguments, "--scratch", bench.work])
        each = re.search(r"iterations? of (\S+) ms", done.stderr)
        if not each:
            raise Failure(f"fanin gave no time: {done.stderr}")
        _, *rows = csv.reader(done.stdout.splitlines())
        return Timing(float(each[1]) / 1000, None, [float(cell) for row in rows for cell in row[labels:]])
    return Contender("fanin", timed)


def beyond(tolerance: float, ours: Any, theirs: Any) -> Optional[str]:
    furthest = np.max(np.abs(np.subtract(ours, theirs)))
    return None if furthest <= tolerance else f"by up to {furthest}"


def logreg(bench: Bench) -> Contest:
    path = samples(bench)
    return Contest([iterating(bench, 1, "logreg", path, "--label", "y"),
                    bench.peer("scikit-learn", "sklearn_models.logreg", False, path=path)],
                   lambda ours, theirs: beyond(1e-4, ours, theirs))


def kmeans(clusters: int) -> Case:
    def contest(bench: Bench) -> Contest:
        path, start = samples(bench), bench.work / "start.csv"
        job = ["kmeans", path, "--features", "x"]
        run([*bench.mpi("fanin"), *job, "-k", clusters, "--max-iterations", 0, "-o", start, "--overwrite"])
        return Contest(
            [iterating(bench, 2, *job, "--init", start, "--tolerance", 0,
                       "--max-iterations", LLOYD_ITERATIONS),
             bench.peer("scikit-learn", "sklearn_models.kmeans", False, path=path, start=start,
                        iterations=LLOYD_ITERATIONS)],
            lambda ours, theirs: beyond(1e-9, ours, theirs), f"{clusters} clusters")
    return contest


CASES = {"logreg": logreg, "kmeans10": kmeans(10), "kmeans100": kmeans(100)}
