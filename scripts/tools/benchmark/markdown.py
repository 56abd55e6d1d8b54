"""A suite's results as a Markdown table."""
import statistics
from typing import Callable, Optional, Sequence

from tools.benchmark.contest import Result, Role


def ratio(result: Result, roles: Sequence[Role], seconds: Callable[[str], float]) -> Optional[float]:
    """The time of the fastest peer in these roles over fanin's."""
    ours, *peers = result.contest.contenders
    theirs = [seconds(peer.name) for peer in peers if peer.role in roles and peer.name in result.timings]
    return min(theirs) / seconds(ours.name) if theirs and seconds(ours.name) else None


def ratio_range(result: Result) -> str:
    """The least and the greatest ratio within one turn, which show how noisy the machine was."""
    turns = len(result.timings[result.contest.contenders[0].name])
    ratios = [found for turn in range(turns)
              if (found := ratio(result, [Role.RIVAL], lambda name: result.timings[name][turn].seconds))]
    return f"{min(ratios):.2f} to {max(ratios):.2f}" if len(ratios) > 1 else ""


def time_cell(result: Result, name: str) -> str:
    if name not in result.timings:
        return "failed" if any(contender.name == name for contender in result.contest.contenders) else ""
    seconds = result.seconds(name)
    cell = f"{seconds * 1e6:.1f} µs" if 0 < seconds < 0.01 else f"{seconds:.3f}"
    wholes = [timing.whole for timing in result.timings[name] if timing.whole is not None]
    return f"{cell} ({statistics.median(wholes):.3f})" if wholes and result.contest.shows_start_up else cell


def ratio_cell(value: Optional[float]) -> str:
    return f"{value:.2f}" if value else ""


def table(results: dict[str, Result]) -> str:
    contenders = [one for result in results.values() for one in result.contest.contenders]
    names = list(dict.fromkeys(one.name for one in contenders))
    columns = {"Ratio": [Role.RIVAL]}
    if any(one.role == Role.FURTHER for one in contenders):
        columns["Ratio to all"] = [Role.RIVAL, Role.FURTHER]
    ratios = {case: [ratio(result, roles, result.seconds) for roles in columns.values()]
              for case, result in results.items()}

    rows = [["Case", *names, *columns, "Range"], ["---", *["---:"] * (len(names) + len(columns) + 1)]]
    for case, result in results.items():
        label = f"{case}: {result.contest.note}" if result.contest.note else case
        rows.append([label, *(time_cell(result, name) for name in names), *map(ratio_cell, ratios[case]),
                     ratio_range(result)])

    counted = [ratios[case] for case, result in results.items() if result.contest.in_mean]
    without = "".join(f", without {case}" for case, result in results.items() if not result.contest.in_mean)
    if len(counted) > 1:
        summaries: dict[str, Callable[[list[float]], float]] = {"Geometric mean": statistics.geometric_mean,
                                                                "Least": min}
        known = [[value for value in column if value] for column in zip(*counted)]
        for label, summary in summaries.items():
            cells = [ratio_cell(summary(values)) if values else "" for values in known]
            rows.append([label + without, *[""] * len(names), *cells, ""])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
