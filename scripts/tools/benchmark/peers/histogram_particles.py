"""Particles in bins, with fast-histogram."""
from functools import partial
from typing import Any

from fast_histogram import histogram1d, histogram2d

from tools.benchmark.peers import particles
from tools.benchmark.peers.blockwise import on_each_core


def histogram(columns: list[Any], ranges: list[tuple[float, float]], bins: list[int], weights: Any) -> Any:
    if len(columns) == 1:
        return histogram1d(*columns, *bins, *ranges, weights=weights)
    return histogram2d(*columns, bins, ranges, weights=weights)


image, profile, phases = (on_each_core(partial(job, histogram))
                          for job in (particles.image, particles.profile, particles.phases))
