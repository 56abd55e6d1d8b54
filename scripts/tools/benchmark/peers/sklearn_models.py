"""scikit-learn on an array in memory. A fit of one iteration is subtracted, to leave out the set-up."""
import time
from typing import Any, Callable

import h5py
import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression


def per_iteration(fit: Callable[[int], Any], iterations: int) -> tuple[float, Any]:
    def timed(most: int) -> tuple[float, Any]:
        start = time.perf_counter()
        model = fit(most)
        return time.perf_counter() - start, model
    set_up = min(timed(1)[0] for _ in range(2))
    seconds, model = timed(iterations)
    return (seconds - set_up) / max(1, int(np.max(model.n_iter_)) - 1), model


def logreg(path: str) -> tuple[float, list[float]]:
    with h5py.File(path) as file:
        x, y = file["x"][:], file["y"][:]
    seconds, model = per_iteration(lambda most: LogisticRegression(tol=1e-8, max_iter=most).fit(x, y), 1000)
    return seconds, [*model.coef_[0], *model.intercept_]


def kmeans(path: str, start: str, iterations: int) -> tuple[float, list[float]]:
    """With whichever of its two algorithms is faster."""
    with h5py.File(path) as file:
        x = file["x"][:]
    centres = np.loadtxt(start, delimiter=",", skiprows=1)[:, 2:]

    def fit_by(algorithm: str) -> Callable[[int], Any]:
        return lambda most: KMeans(len(centres), init=centres, tol=0, max_iter=most,
                                   algorithm=algorithm).fit(x)
    seconds, model = min((per_iteration(fit_by(name), iterations) for name in ("lloyd", "elkan")),
                         key=lambda timing: timing[0])
    return seconds, list(model.cluster_centers_.ravel())
