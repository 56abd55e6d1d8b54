"""A sweep's page: what it showed, each point's time and limit, and one run in full."""
import shlex
from pathlib import Path

from ..experiment.studies import STUDIES
from ..experiment.summary import as_cells, summarise
from ..experiment.sweep import Row, finished_runs
from ..metrics import COLOURS, PHASES, Metrics, read_metrics
from .findings import Finding, findings
from .markup import Markup, box, definitions, document, duration, joined, svg, table, tag
from .page import details, opening
from .timeline import legend

GOOD_EFFICIENCY = 0.7
LEFT, WIDTH, ROW = 290, 600, 20


def named(point: Row, names: tuple[str, ...]) -> str:
    return ", ".join(f"{name} {point[name]}" for name in names)


def scaling(study: str, points: list[Row]) -> Finding:
    base, last = points[0], points[-1]
    if base is last:
        return Finding("scaling", "There is one rank count, and nothing to compare it with",
                       f"{base['ranks']} rank(s) took {duration(base['seconds'])}.",
                       ["Run the experiment again with more --ranks, which repeats no run."])
    ideal = int(base["ranks"]) / int(last["ranks"]) if study == "strong" else 1
    excess = {phase: last[phase] - base[phase] * ideal for phase in PHASES}
    excess["the time outside the stages"] = last["seconds"] - base["seconds"] * ideal - sum(excess.values())
    phase = max(excess, key=excess.__getitem__)
    evidence = (f"They took {duration(last['seconds'])}, where ideal scaling from {base['ranks']} rank(s) "
                f"gives {duration(base['seconds'] * ideal)}.")
    if last["efficiency"] < 1 and excess[phase] > 0:
        evidence += f" The largest loss was in {phase}: {duration(excess[phase])} on each rank."
    good = [point for point in points if point["efficiency"] >= GOOD_EFFICIENCY][-1]
    advice = ("Try more ranks: the job still scales." if good is last else
              f"Use up to {good['ranks']} rank(s), the most with an efficiency of {GOOD_EFFICIENCY:.0%} or "
              "more, or remove the limits below.")
    return Finding("scaling", f"{last['ranks']} ranks ran at {last['efficiency']:.0%} efficiency", evidence,
                   [advice])


def comparison(study: str, points: list[Row]) -> Finding:
    size, choice = STUDIES[study].variables
    problems: dict[str, list[Row]] = {}
    for point in points:
        problems.setdefault(named(point, ("ranks", size)), []).append(point)

    def verdict(rivals: list[Row]) -> str:
        best, *others = sorted(rivals, key=lambda point: float(point["seconds"]))
        close = [other[choice] for other in others if other["least"] <= best["most"]]
        return (f"{choice} {best[choice]}, in {duration(best['seconds'])}"
                + (f" (the runs of {choice} {', '.join(close)} overlap with it)" if close else ""))
    return Finding("comparison", f"The fastest {choice} for each size",
                   "A time is the median of a point's runs.",
                   [f"For {problem}: {verdict(rivals)}." for problem, rivals in problems.items()])


def phase_bars(points: list[Row], names: tuple[str, ...]) -> Markup:
    longest = max(max(point["most"], sum(point[phase] for phase in PHASES)) for point in points)
    scale, shapes = WIDTH / longest, []
    for row, point in enumerate(points):
        x, y = float(LEFT), row * ROW
        shapes.append(tag("text", named(point, names), x=0, y=y + 12))
        for phase in PHASES:
            shapes.append(box(x, y, point[phase] * scale, ROW - 4, f"{duration(point[phase])} {phase}",
                              fill=COLOURS[phase]))
            x += point[phase] * scale
        least, most = (LEFT + point[end] * scale for end in ("least", "most"))
        shapes += [tag("path", d=f"M{least:.1f},{y + 3} v10 m0,-5 H{most:.1f} m0,-5 v10", class_="edge"),
                   tag("text", duration(point["seconds"]), x=max(x, most) + 6, y=y + 12, class_="faint")]
    return joined([svg("The time of each point, by phase", LEFT + WIDTH + 80, len(points) * ROW, shapes),
                   legend({phase: phase for phase in PHASES if any(point[phase] for point in points)}),
                   tag("p", "A bar has the mean per rank. The line spans the runs' times.", class_="faint")])


def sweep_page(folder: Path) -> tuple[str, list[Finding]]:
    plan, rows = finished_runs(folder)
    study = STUDIES[plan["study"]]
    names = ("ranks", *study.variables)
    points = sorted(summarise(plan["study"], rows),
                    key=lambda point: [int(point[name]) for name in names[:2]])

    def median_run(point: Row) -> Metrics:
        runs = sorted((row["seconds"], row["folder"]) for row in rows
                      if named(row, names) == named(point, names))
        return read_metrics(folder / "runs" / runs[len(runs) // 2][1] / "metrics.json")

    header, *lines = as_cells(points)
    limits = [[named(point, names), findings(median_run(point))[0].title] for point in points]
    shown = max(points, key=lambda point: (int(point["ranks"]), float(point["seconds"])))
    metrics = median_run(shown)
    overall, own = (comparison if study.variables else scaling)(plan["study"], points), findings(metrics)
    return document(
        study.title, tag("h1", study.title, " (simulated)" * metrics.simulated),
        opening("What the sweep showed", [overall]),
        opening(f"What limited the run with {named(shown, names)}", own),
        tag("h2", "The points"),
        definitions({"Command": tag("code", shlex.join(plan["command"])) if plan["command"] else "",
                     "Launcher": f"{plan['launcher']} {plan['launcher_options']}",
                     "Runs": f"{len(rows):,}, of {len(points):,} point(s)"}),
        phase_bars(points, names), table(header, lines), table(["Point", "Limit of its median run"], limits),
        tag("h2", f"The median run with {named(shown, names)}"), details(metrics)), [overall, *own]
