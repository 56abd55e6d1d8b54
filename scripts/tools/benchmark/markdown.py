"""A suite's results as a Markdown table."""
import statistics
from typing import Optional

from tools.benchmark.contest import Result

Pair = tuple[Optional[float], Optional[float]]  # Without start-up, and of the whole process.


def ratio(ours: Optional[float], theirs: list[Optional[float]]) -> Optional[float]:
    known = [seconds for seconds in theirs if seconds]
    return min(known) / ours if ours and known else None


def ratios(result: Result) -> Pair:
    first, *peers = result.contest.contenders
    ours = result.medians[first.name]
    rivals = [result.medians[peer.name] for peer in peers if peer.rival and peer.name in result.medians]
    return ratio(ours.seconds, [r.seconds for r in rivals]), ratio(ours.whole, [r.whole for r in rivals])


def cell(pair: Pair, form: str) -> str:
    return " ".join(around.format(form.format(value)) for around, value in zip(("{}", "({})"), pair) if value)


def time_cell(result: Result, name: str) -> str:
    if name in result.medians:
        timing = result.medians[name]
        if 0 < timing.seconds < 0.01 and not timing.whole:
            return f"{timing.seconds * 1e6:.1f} µs"
        return cell((timing.seconds, timing.whole), "{:.3f}")
    return "failed" if any(contender.name == name for contender in result.contest.contenders) else ""


def mean(values: list[Optional[float]]) -> Optional[float]:
    known = [value for value in values if value]
    return statistics.geometric_mean(known) if known else None


def table(results: dict[str, Result]) -> str:
    names = list(dict.fromkeys(one.name for result in results.values() for one in result.contest.contenders))
    rows = [["Case", *names, "Ratio"], ["---", *["---:"] * (len(names) + 1)]]
    for case, result in results.items():
        label = f"{case}: {result.contest.note}" if result.contest.note else case
        rows.append([label, *(time_cell(result, name) for name in names), cell(ratios(result), "{:.2f}x")])
    if len(results) > 1:
        work, whole = zip(*map(ratios, results.values()))
        rows.append(["geometric mean", *[""] * len(names), cell((mean([*work]), mean([*whole])), "{:.2f}x")])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
