"""A reduction tree, level by level, and the route that its accumulators took."""
from ..metrics import COLOURS, Stage
from .markup import Markup, duration, size, svg, tag

WIDTH, ROW = 560, 56
MOST_NODES = 64


def route_text(stage: Stage) -> str:
    routes = stage.each("tree_route")
    merges = [route["merges"] for route in routes]
    busiest = f" Rank {merges.index(max(merges))} merged most: {max(merges):,} accumulator(s)."
    return f"Route: {stage.route}, in {routes[0]['passes']} pass(es).{busiest if any(merges) else ''}"


def tree(stage: Stage) -> Markup:
    """A wide level is drawn with fewer nodes than it has, and the text gives their number."""
    drawn = [max(1, min(nodes, MOST_NODES)) for nodes in stage.tree]
    labels = [f"{stage.tree[0]:,} {'partitions' if stage.tree[0] == stage['partitions'] else 'ranks'}"]
    for level in zip(*stage.each("tree_levels")):
        labels.append(f"{level[0]['nodes']:,} node(s) of up to {level[0]['fan_in']:,} children; "
                      f"{size(sum(rank['bytes_sent'] for rank in level))} sent, "
                      f"{duration(max(rank['seconds'] for rank in level))}")

    def place(level: int, node: int) -> tuple[float, float]:
        return WIDTH * (node + 0.5) / drawn[level], 10 + (len(drawn) - 1 - level) * ROW

    shapes = []
    for level, nodes in enumerate(drawn):
        for node in range(nodes):
            x, y = place(level, node)
            if level + 1 < len(drawn):
                x2, y2 = place(level + 1, ((node + 1) * drawn[level + 1] - 1) // nodes)
                shapes.append(tag("line", x1=x, y1=y, x2=x2, y2=y2, class_="edge"))
            shapes.append(tag("circle", cx=x, cy=y, r=3.5, fill=COLOURS["merging" if level else "reading"]))
        shapes.append(tag("text", labels[level], x=WIDTH + 16, y=place(level, 0)[1] + 4))
    height = (len(drawn) - 1) * ROW + 20
    if stage.route:
        height += 24
        shapes.append(tag("text", route_text(stage), x=0, y=height - 6))
    return svg("The reduction tree", WIDTH + 410, height, shapes)
