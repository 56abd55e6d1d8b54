"""Why the other ranks of a stage waited for one. Counts give the cause, and times give the cost."""
import statistics
from dataclasses import dataclass
from typing import Iterator, Optional, Sequence

from ..metrics import Metrics, Stage, skew
from .markup import duration, size

UNEVEN = 1.25  # The most over the mean.
LEAST_SKEWED_BYTES = 256 << 10  # A few keys never spread evenly, and need not.
PARTITIONS_PER_RANK = 4  # From here up, one more or less on a rank makes little difference.


@dataclass(frozen=True)
class Imbalance:
    cause: str
    title: str
    evidence: str
    advice: list[str]
    seconds: float


def heaviest(values: Sequence[float]) -> int:
    return values.index(max(values))


def extra_seconds(stage: Stage, rank: int) -> float:
    return max(0.0, stage.busy[rank] - statistics.fmean(stage.busy))


def uncut_file(stage: Stage) -> Optional[Imbalance]:
    read = stage.each("input_bytes")
    rank = heaviest(read)
    file = stage.ranks[rank].get("largest_uncut_file")
    if not file or skew(read) < UNEVEN or 3 * file["bytes"] < read[rank]:
        return None
    evidence = (f"This {'stream' if file['stream'] else 'compressed file'} cannot be cut into partitions. In "
                f"stage {stage.label}, rank {rank} read its {size(file['bytes'])}, of {size(sum(read))} for "
                f"all {len(read):,} ranks.")
    advice = (["Save it to a file, and name that: every rank then reads a part."] if file["stream"] else
              ["Decompress it, or compress it with bgzip or pzstd: every rank then reads a part.",
               f"Or store the table as {len(read):,} or more compressed files of like size."])
    return Imbalance("stream" if file["stream"] else "compressed", f"One rank read all of {file['name']}",
                     evidence, advice, extra_seconds(stage, rank))


def few_splits(stage: Stage) -> Optional[Imbalance]:
    read = stage.each("input_bytes")
    ranks, readers, partitions = len(read), sum(map(bool, read)), stage["partitions"]
    if skew(read) < UNEVEN or (partitions >= PARTITIONS_PER_RANK * ranks and 2 * readers > ranks):
        return None
    return Imbalance(
        "splits", "The input had too few splits for the ranks",
        f"In stage {stage.label}, {readers:,} of {ranks:,} ranks read anything, in {partitions:,} "
        f"partition(s). One read {size(max(read))} of {size(sum(read))}.",
        [f"Ask for more: --partitions {PARTITIONS_PER_RANK * ranks}, or the reader's option of that name.",
         "A chunk of an HDF5 dataset is never cut: store the data in more chunks, or without compression.",
         f"If the input is as small as it will get, use {readers:,} rank(s)."],
        extra_seconds(stage, heaviest(read)))


def uneven_input(stage: Stage) -> Optional[Imbalance]:
    rows = stage.each("input_records")
    # After work stealing, unequal shares are the cure for unequal speeds.
    if skew(rows) < UNEVEN or any(rank.get("splits_stolen") for rank in stage.ranks):
        return None
    rank = heaviest(rows)
    return Imbalance(
        "input", "The ranks had unequal shares of the input",
        f"In stage {stage.label}, rank {rank} read {max(rows):,} rows, {skew(rows):.1f} times the mean.",
        ["Files on the hosts' own disks are read where they lie, and arrays on the rank that has them: "
         "spread them evenly."], extra_seconds(stage, rank))


def few_partitions(stage: Stage) -> Optional[Imbalance]:
    ranks = len(stage.ranks)
    if not 0 < stage["partitions"] < ranks or any(stage.each("input_bytes")):
        return None
    return Imbalance(
        "partitions", "A stage had fewer partitions than there were ranks",
        f"Stage {stage.label} had {stage['partitions']:,} partition(s) for {ranks:,} ranks.",
        [f"Give the source or the shuffle before it at least {ranks:,} partitions."],
        extra_seconds(stage, heaviest(stage.busy)))


def skewed_keys(stage: Stage, parents: list[Stage]) -> Optional[Imbalance]:
    loads = [sum(shares) for shares in zip(*(parent.shuffled for parent in parents))]
    if not loads or skew(loads) < UNEVEN or max(loads) < LEAST_SKEWED_BYTES:
        return None
    rank = heaviest(loads)
    return Imbalance(
        "skew", "The keys were skewed, so one rank got too much of a shuffle",
        f"Rank {rank} began stage {stage.label} with {size(loads[rank])} of {size(sum(loads))}, "
        f"{skew(loads):.1f} times the mean. All rows of one key go to one rank, so more ranks will not help.",
        ["Find the frequent keys, by a group-by with count. If one stands for missing values, filter it out.",
         "Prefer what combines before the shuffle: sums, means and reduce_by_key do, while joins and "
         "group_by_key do not.",
         "In a join, put the smaller table on the right, and raise the budget until it is broadcast."],
        extra_seconds(stage, rank))


def slow_rank(stage: Stage, hosts: list[str]) -> Optional[Imbalance]:
    if skew(stage.busy) < UNEVEN:
        return None
    rank = heaviest(stage.busy)
    return Imbalance(
        "slow", f"Rank {rank}, on {hosts[rank]}, kept the others waiting",
        f"In stage {stage.label}, it worked for {duration(stage.busy[rank])}, {skew(stage.busy):.1f} times "
        "the mean, and the counts do not show why.",
        ["If it is the same host in every run, look at its disk, and at what else runs there.",
         "If some rows cost much more than others, use more partitions, or repartition first."],
        extra_seconds(stage, rank))


def imbalances(metrics: Metrics) -> Iterator[Imbalance]:
    """For each stage, the first cause that fits."""
    by_id = {stage["id"]: stage for stage in metrics.stages}
    hosts = [rank["host"] for rank in metrics.ranks]
    for stage in metrics.stages:
        parents = [by_id[parent] for parent in stage["parents"] if parent in by_id]
        found = (uncut_file(stage) or few_splits(stage) or few_partitions(stage)
                 or skewed_keys(stage, parents) or uneven_input(stage))
        if not found and not metrics.oversubscribed:  # Ranks that share a CPU are slow by turns.
            found = slow_rank(stage, hosts)
        if found:
            yield found
