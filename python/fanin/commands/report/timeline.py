"""A row for each rank, with its stages in time and each stage's share of every phase."""
from typing import Any

from ..metrics import COLOURS, PHASES, Metrics
from .markup import Markup, box, duration, joined, svg, tag

LEFT, WIDTH, ROW, TOP = 150, 820, 18, 16
MOST_ROWS = 32


def shown_ranks(metrics: Metrics) -> list[int]:
    """All of a few; otherwise the two that waited least, which the others waited for, and an even sample."""
    ranks = range(len(metrics.ranks))
    busiest = sorted(ranks, key=lambda rank: float(metrics.ranks[rank]["totals"]["seconds"]["waiting"]))[:2]
    return sorted({*ranks[::-(-len(ranks) // MOST_ROWS)], *busiest})


def stage_bar(stage: dict[str, Any], y: int, scale: float) -> list[Markup]:
    x, shapes = LEFT + stage["start"] * scale, []
    for phase in PHASES:
        width = stage["seconds"][phase] * scale
        if width >= 0.1:
            hint = f"stage {stage['id']}, {stage['name']}: {duration(stage['seconds'][phase])} {phase}"
            shapes.append(box(x, y, width, ROW - 4, hint, fill=COLOURS[phase]))
        x += width
    return shapes


def legend(labels: dict[str, str]) -> Markup:
    """`labels` are by phase."""
    return tag("p", [tag("span", tag("i", style=f"background:{COLOURS[phase]}"), label)
                     for phase, label in labels.items()], class_="legend")


def timeline(metrics: Metrics) -> Markup:
    ranks = shown_ranks(metrics)
    scale, bottom = WIDTH / max(metrics.seconds, 1e-9), TOP + len(ranks) * ROW
    shapes = []
    for row, rank in enumerate(ranks):
        record, y = metrics.ranks[rank], TOP + row * ROW
        shapes.append(tag("text", f"{rank}  {record['host'][:16]}", x=0, y=y + 11, class_="faint"))
        shapes += [shape for stage in record["stages"] for shape in stage_bar(stage, y, scale)]
    for stage in metrics.stages:
        if stage.seconds * scale >= 50:
            x = LEFT + stage["start"] * scale
            shapes += [tag("path", d=f"M{x:.1f},2 V{bottom}", class_="edge"),
                       tag("text", f"stage {stage['id']}", x=x + 3, y=11, class_="faint")]
    shapes += [tag("text", duration(metrics.seconds * tick / 4), x=LEFT + WIDTH * tick / 4, y=bottom + 12,
                   text_anchor="end" if tick == 4 else "middle", class_="faint") for tick in range(5)]

    means = {phase: f"{phase} {duration(metrics.phase(phase))}" for phase in PHASES if metrics.phase(phase)}
    note = "Within a stage the phases alternate: a bar shows their sums. The legend has the mean per rank."
    if len(ranks) < len(metrics.ranks):
        note += f" Of {len(metrics.ranks):,} ranks, an even sample and the two that waited least are shown."
    return joined([svg("The timeline of each rank", LEFT + WIDTH, bottom + 18, shapes),
                   legend(means), tag("p", note, class_="faint")])
