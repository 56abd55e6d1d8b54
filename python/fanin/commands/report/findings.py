"""What limited a run, and what to try."""
import math
from dataclasses import dataclass, replace
from typing import Iterator

from ..metrics import PHASES, Metrics
from .imbalance import imbalances
from .markup import duration, size

LEAST_LOSS = 0.03  # Of a rank's mean working time. Less is not worth a change.
LIMITING_LOSS = 0.15  # Of the run. From here up a loss comes before the work itself.
# Blocks have this share of the budget, and it is blocks that spill.
BLOCKS_SHARE = 2 / 5

WORK = {
    "reading": ("Reading, and what is computed from each row,", [
        "Add ranks: they read side by side, for as long as the file system keeps up.",
        "If the input is text and is read often, convert it once to HDF5, of which a job reads only the "
        "columns that it uses."]),
    "combining": ("Combining rows by key", [
        "Add ranks: each combines its own rows.",
        "Drop the rows, keys and aggregates that the result does not need. Exact quantiles and distinct "
        "counts keep every value, and approx_distinct does not."]),
    "exchanging": ("Moving data between ranks", [
        "Filter before the shuffle, and keep only the columns that the result needs.",
        "On several hosts, check that MPI uses the fast network."]),
    "merging": ("Merging or sorting after the shuffle", [
        "Add ranks: each merges its own keys.", "Sort the result only if its order matters."]),
    "writing": ("Writing the result", [
        "Write HDF5 in place of text, which saves formatting the numbers.",
        "Write to a faster file system, or write fewer rows."]),
}


@dataclass(frozen=True)
class Finding:
    cause: str  # One word, for programs that read the page.
    title: str
    evidence: str
    advice: list[str]
    seconds: float = 0  # Lost or spent.

    def as_text(self) -> str:
        """For a terminal, on which a file's name must not act."""
        lines = [self.title, f"  {self.evidence}", *(f"  - {step}" for step in self.advice)]
        return "\n".join("".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)
                         for line in lines)


def share(seconds: float, metrics: Metrics) -> str:
    return f"{duration(seconds)}, {min(1, seconds / metrics.seconds):.0%} of the run"


def idle_ranks(metrics: Metrics) -> Iterator[Finding]:
    """One finding for each cause, from the stage that lost most to it. A loop repeats its stages."""
    worst_first = sorted(imbalances(metrics), key=lambda imbalance: -imbalance.seconds)
    working = sum(metrics.phase(phase) for phase in PHASES if phase != "waiting")
    for cause in dict.fromkeys(imbalance.cause for imbalance in worst_first):
        worst, *others = (imbalance for imbalance in worst_first if imbalance.cause == cause)
        lost = worst.seconds + sum(other.seconds for other in others)
        more = f" here and in {len(others):,} more stage(s)" if others else ""
        if lost >= LEAST_LOSS * working:
            yield Finding(cause, worst.title, f"{worst.evidence} Even shares of the work{more} would save up "
                          f"to {share(lost, metrics)}.", worst.advice, lost)


def spilling(metrics: Metrics) -> Iterator[Finding]:
    spilled = metrics.total("memory_bytes_spilled")
    if not spilled:
        return
    budget = metrics.run["options"]["memory"]
    # Spilled blocks go to their owner's disk, and with a larger budget they would go to its memory.
    excess = max(max(rank["totals"]["memory_bytes_spilled"], rank["totals"]["bytes_received"])
                 for rank in metrics.ranks)
    enough = 2 ** math.ceil(math.log2((budget + excess / BLOCKS_SHARE) / 2 ** 20))
    setting = f"{enough // 1024}G" if enough >= 1024 else f"{enough}M"
    seconds = max(rank["totals"]["seconds"]["spilling"] for rank in metrics.ranks)
    yield Finding("spilling", "The data did not fit in memory, and was spilled to disk",
                  f"With a budget of {size(budget)} a rank, {size(spilled)} went to "
                  f"{metrics.ranks[0]['scratch']}. Writing and reading it took {share(seconds, metrics)}.",
                  [f"Raise the budget to about {setting} a rank (--memory {setting}, or FANIN_MEMORY), or "
                   "add hosts.", "Spill to a fast disk of each host's own (--scratch, or FANIN_SCRATCH)."],
                  seconds)


def oversubscription(metrics: Metrics) -> Iterator[Finding]:
    if metrics.oversubscribed:
        seconds = metrics.phase("waiting")
        yield Finding("oversubscribed", "There were more ranks than CPUs",
                      f"Ranks took turns on a CPU, which stretches every time shown here. On average they "
                      f"waited for {share(seconds, metrics)}.",
                      ["Start at most one rank for each CPU, and check how the launcher binds them."],
                      seconds)


def outside_stages(metrics: Metrics) -> Iterator[Finding]:
    seconds = metrics.seconds - max(sum(rank["totals"]["seconds"].values()) for rank in metrics.ranks)
    if seconds >= metrics.seconds / 2:
        yield Finding("outside", "Most of the time passed outside the stages",
                      "The program's own code, and listing and opening files, took "
                      f"{share(seconds, metrics)}.",
                      ["If the input is a great many small files, join them into fewer.",
                       "If the program does work of its own between actions, profile that."], seconds)


def main_work(metrics: Metrics) -> Finding:
    phase = max(WORK, key=metrics.phase)
    name, advice = WORK[phase]
    seconds, read = metrics.phase(phase), metrics.total("input_bytes")
    evidence = f"On the average rank it took {share(seconds, metrics)}."
    if phase == "reading" and read and seconds:
        evidence += f" It read {size(read / len(metrics.ranks) / seconds)} a second."
    return Finding("work", f"{name} was the main work", evidence, advice, seconds)


def one_rank_remark(metrics: Metrics, work: Finding) -> Finding:
    """One rank has nobody to wait for, but more ranks would wait for a file that cannot be cut."""
    files = [file for stage in metrics.stages if (file := stage.ranks[0].get("largest_uncut_file"))]
    largest = max(files, key=lambda file: int(file["bytes"]), default=None)
    if len(metrics.ranks) > 1 or not largest or 2 * largest["bytes"] < metrics.total("input_bytes"):
        return work
    remark = f"More ranks cannot share {largest['name']}, unless it is plain, or from bgzip or pzstd."
    return replace(work, advice=[remark, *work.advice])


def findings(metrics: Metrics) -> list[Finding]:
    """The large losses, then the work itself, then the small losses."""
    losses = sorted([*idle_ranks(metrics), *spilling(metrics), *outside_stages(metrics)],
                    key=lambda finding: -finding.seconds)
    large = sum(loss.seconds >= LIMITING_LOSS * metrics.seconds for loss in losses)
    work = [one_rank_remark(metrics, main_work(metrics))] if metrics.stages else []
    return [*losses[:large], *oversubscription(metrics), *work, *losses[large:]]
