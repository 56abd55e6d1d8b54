"""fanin's Python package, from file to file. It imports nothing that a user's script would not."""
from __future__ import annotations

import time

import fanin


def groupby(path: str, by: str, aggregates: str, output: str, scratch: str) -> tuple[float, str] | None:
    context = fanin.Context(scratch=scratch)
    start = time.perf_counter()
    context.read(path).group_by(by, aggregates.split()).save(output)
    return (time.perf_counter() - start, output) if context.rank == 0 else None
