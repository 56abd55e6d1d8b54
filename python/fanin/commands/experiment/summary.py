"""The runs of each point, taken together."""
import csv
import statistics
from pathlib import Path

from ..common import whole
from .studies import STUDIES
from .sweep import Row
from ..metrics import PHASES


def summarise(study: str, rows: list[Row]) -> list[Row]:
    names = ("ranks", *STUDIES[study].variables)
    runs_of: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        runs_of.setdefault(tuple(row[name] for name in names), []).append(row)

    points = []
    for values, runs in runs_of.items():
        seconds = [run["seconds"] for run in runs]
        points.append({**dict(zip(names, values)), "seconds": statistics.median(seconds),
                       "least": min(seconds), "most": max(seconds),
                       **{phase: statistics.median(run[phase] for run in runs) for phase in PHASES},
                       "levels": runs[0]["levels"], "route": runs[0].get("route", ""),
                       "simulated": runs[0]["simulated"],
                       "oversubscribed": any(run["oversubscribed"] for run in runs)})
    if study in ("strong", "weak"):
        base = min(points, key=lambda point: int(point["ranks"]))
        for point in points:
            scale = int(point["ranks"]) / int(base["ranks"])
            point["speedup"] = base["seconds"] / point["seconds"] * (scale if study == "weak" else 1)
            point["efficiency"] = point["speedup"] / scale
    return points


def write_csv(path: Path, rows: list[Row]) -> None:
    with whole(path) as partial, partial.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def as_cells(points: list[Row]) -> list[list[str]]:
    """A header, and a line for each point."""
    names = [name for name in points[0] if name not in PHASES and any(point[name] for point in points)]
    return [names, *([f"{point[name]:.4g}" if isinstance(point[name], float) else str(point[name])
                      for name in names] for point in points)]


def as_text(points: list[Row]) -> str:
    lines = as_cells(points)
    widths = [max(map(len, column)) for column in zip(*lines)]
    return "\n".join("  ".join(cell.rjust(width) for cell, width in zip(line, widths)) for line in lines)
