"""Who sent how much to whom in a shuffle, and how evenly the ranks were loaded."""
from collections import Counter

from ..metrics import COLOURS, Stage, skew
from .markup import Markup, box, joined, size, svg, tag

SIDE, LEFT, TOP, BARS = 240, 24, 20, 320
MOST_CELLS = 48


def traffic(stage: Stage, block: int) -> Markup:
    """The file sums the traffic over blocks of `block` receivers, so a cell has whole blocks."""
    ranks = len(stage.ranks)
    per_cell = block * -(-ranks // (block * MOST_CELLS))
    step = SIDE / -(-ranks // per_cell)
    cells: Counter[tuple[int, int]] = Counter()
    for source, targets in enumerate(stage.each("bytes_to_rank")):
        for target, count in targets:
            cells[source // per_cell, target // per_cell] += count

    def named(cell: int) -> str:
        last = min((cell + 1) * per_cell, ranks) - 1
        return f"rank {cell}" if per_cell == 1 else f"ranks {cell * per_cell}-{last}"

    most = max(cells.values(), default=1)
    shapes = [tag("text", f"to rank 0 … {ranks - 1}; darkest: {size(most)}", x=LEFT, y=12, class_="faint"),
              tag("text", f"from rank {ranks - 1} … 0", transform=f"translate(14,{TOP + SIDE}) rotate(-90)",
                  class_="faint"),
              box(LEFT, TOP, SIDE, SIDE, "nothing", class_="edge")]
    shapes += [box(LEFT + target * step, TOP + source * step, step, step,
                   f"{named(source)} to {named(target)}: {size(count)}",
                   fill=COLOURS["reading"], fill_opacity=count / most)
               for (source, target), count in cells.items()]

    for place, name in enumerate(("sent", "received")):
        counts, x = stage.each(f"bytes_{name}"), LEFT + SIDE + 30 + place * (BARS + 30)
        shapes.append(tag("text", f"{name}: at most {size(max(counts))}, {skew(counts):.2f} times the mean",
                          x=x, y=12, class_="faint"))
        for cell, first in enumerate(range(0, ranks, per_cell)):
            count = max(counts[first:first + per_cell])
            shapes.append(box(x, TOP + cell * step, BARS * count / max(1, *counts), step * 0.85,
                              f"{named(cell)}: {size(count)}", fill=COLOURS["exchanging"]))
    rounds = f" in {stage['rounds']:,} round(s)" if stage["rounds"] else ""
    summary = f"{size(sum(stage.each('bytes_sent')))}{rounds}. What a rank keeps for itself is not counted."
    return joined([svg("The traffic between ranks", LEFT + SIDE + 2 * (BARS + 30), TOP + SIDE + 2, shapes),
                   tag("p", summary, class_="faint")])
