"""An experiment's plots. A point is a median, and its bar spans the runs."""
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from .studies import STUDIES
from .sweep import Row
from ..metrics import COLOURS, PHASES


def curve(axes: Any, points: list[Row], x: str, y: str, label: str) -> None:
    """`y` is the seconds, or falls in proportion as they rise."""
    xs, ys = [int(point[x]) for point in points], [point[y] for point in points]
    ends = [(point["least"], point["most"]) if y == "seconds" else
            (point[y] * point["seconds"] / point["most"], point[y] * point["seconds"] / point["least"])
            for point in points]
    spread = [[abs(end[side] - value) for end, value in zip(ends, ys)] for side in (0, 1)]
    line = axes.errorbar(xs, ys, spread, marker="o", capsize=3, label=label)[0]
    crowded = [(at, value) for at, value, point in zip(xs, ys, points) if point["oversubscribed"]]
    if crowded:
        axes.plot(*zip(*crowded), "o", color=line.get_color(), markerfacecolor="white", zorder=5)


def phase_bars(axes: Any, points: list[Row], labels: list[str]) -> None:
    bottoms = [0.0] * len(points)
    for phase in (phase for phase in PHASES if any(point[phase] for point in points)):
        heights = [point[phase] for point in points]
        axes.bar(labels, heights, bottom=bottoms, color=COLOURS[phase], label=phase)
        bottoms = [bottom + height for bottom, height in zip(bottoms, heights)]
    spread = [[abs(point[end] - point["seconds"]) for point in points] for end in ("least", "most")]
    axes.errorbar(labels, [point["seconds"] for point in points], spread, fmt="k_", capsize=3,
                  label="whole run")
    axes.set(ylabel="seconds per rank", title="Time by phase")
    axes.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))


def scaling(figure: Any, points: list[Row]) -> None:
    ranks = [int(point["ranks"]) for point in points]
    speedup, efficiency, phases = figure.subplots(1, 3)
    for axes, name, ideal in ((speedup, "speedup", [count / ranks[0] for count in ranks]),
                              (efficiency, "efficiency", [1.0] * len(ranks))):
        axes.plot(ranks, ideal, "k:", label="ideal")
        curve(axes, points, "ranks", name, "fanin")
        axes.set(xscale="log", xlabel="ranks", title=name.capitalize().replace("dup", "d-up"))
        axes.set_xticks(ranks, map(str, ranks))
        axes.set_xticks([], minor=True)
        axes.legend()
    speedup.set_yscale("log" if ranks[-1] > 8 * ranks[0] else "linear")
    efficiency.set_ylim(bottom=0)
    phase_bars(phases, points, [point["ranks"] for point in points])
    phases.set_xlabel("ranks")


def series_name(point: Row) -> str:
    if "combine" in point:
        return f"combine {'on' if point['combine'] == '1' else 'off'}"
    if not point["depth"].isdigit():
        return str(point["depth"])
    name = f"depth {point['depth']}"
    return f"{name}: {point['levels'].replace('>', ' → ')}" if point["levels"] else name


def comparison(figure: Any, points: list[Row], x: str) -> None:
    """A panel for each rank count, and for the combine its phases on the most ranks."""
    counts = list(dict.fromkeys(point["ranks"] for point in points))
    panels = figure.subplots(1, len(counts) + (x == "keys"), squeeze=False)[0]
    for axes, ranks in zip(panels, counts):
        own = [point for point in points if point["ranks"] == ranks]
        for name in dict.fromkeys(map(series_name, own)):
            curve(axes, [point for point in own if series_name(point) == name], x, "seconds", name)
        axes.set(xscale="log", yscale="log", ylabel="seconds", title=f"{ranks} ranks",
                 xlabel="keys" if x == "keys" else "bytes in the accumulator")
        axes.legend(fontsize="small")
    if x == "keys":
        phase_bars(panels[-1], own, [f"{int(point['keys']):.3g}\n{series_name(point)[8:]}" for point in own])
        panels[-1].set_xlabel(f"keys and combine, on {counts[-1]} ranks")


def plot(study: str, points: list[Row], path: Path) -> None:
    figure = Figure(figsize=(12, 4), layout="constrained")
    variables = STUDIES[study].variables
    points = sorted(points, key=lambda point: [int(point[name]) for name in ("ranks", *variables[:1])])
    if variables:
        comparison(figure, points, variables[0])
    else:
        scaling(figure, points)
    meanings = {"simulated": "simulated", "oversubscribed": "hollow points: more ranks than CPUs"}
    notes = [note for flag, note in meanings.items() if any(point[flag] for point in points)]
    figure.suptitle(STUDIES[study].title + "".join(f" ({note})" for note in notes))
    figure.savefig(path, dpi=90)
