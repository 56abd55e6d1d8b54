"""The stages, each to the right of those whose results it read."""
from collections import Counter

from ..metrics import Stage
from .markup import Markup, box, duration, size, svg, tag

WIDTH, HEIGHT, STEP_X, STEP_Y = 200, 44, 270, 56
LONGEST_LABEL = 26


def stage_graph(stages: list[Stage]) -> Markup:
    places: dict[int, tuple[int, int]] = {}
    sent = {stage["id"]: sum(stage.each("bytes_sent")) for stage in stages}
    rows: Counter[int] = Counter()
    shapes = []
    for stage in stages:
        parents = [parent for parent in stage["parents"] if parent in places]
        x = max((places[parent][0] + STEP_X for parent in parents), default=1)
        y = 1 + rows[x] * STEP_Y
        rows[x] += 1
        places[stage["id"]] = x, y
        for parent in parents:
            left, top = places[parent][0] + WIDTH, places[parent][1] + HEIGHT // 2
            shapes.append(tag("path", d=f"M{left},{top} C{left + 50},{top} {x - 50},{y + HEIGHT // 2} "
                                        f"{x},{y + HEIGHT // 2} m-7,-4 l7,4 l-7,4", class_="edge"))
            if sent[parent]:
                shapes.append(tag("text", size(sent[parent]), x=left + 4, y=top - 7, class_="faint"))
        label = stage.label
        shapes += [box(x, y, WIDTH, HEIGHT, label, rx=5, class_="stage"),
                   tag("text", label if len(label) <= LONGEST_LABEL else label[:LONGEST_LABEL - 1] + "…",
                       x=x + 8, y=y + 18, font_weight="bold"),
                   tag("text", f"{stage['partitions']:,} partitions, {duration(stage.seconds)}",
                       x=x + 8, y=y + 35, class_="faint")]
    return svg("The stage graph", max(rows) + WIDTH + 1, max(rows.values()) * STEP_Y, shapes)
