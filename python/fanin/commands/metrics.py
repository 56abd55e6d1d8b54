"""Reads a metrics file, which docs/metrics.md describes."""
import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

from .common import Failure

PHASES = ("reading", "combining", "exchanging", "waiting", "merging", "spilling", "writing")
# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = dict(zip(PHASES, ("#0072b2", "#009e73", "#e69f00", "#bbbbbb", "#cc79a7", "#d55e00", "#56b4e9")))


def skew(values: Sequence[float]) -> float:
    """The most over the mean."""
    return max(values) * len(values) / sum(values) if any(values) else 1


@dataclass(frozen=True)
class Stage:
    ranks: list[dict[str, Any]]  # Each rank's record of it.

    def __getitem__(self, name: str) -> Any:
        """What all ranks share: id, name, parents, partitions."""
        return self.ranks[0][name]

    def each(self, name: str) -> list[Any]:
        return [rank[name] for rank in self.ranks]

    @property
    def seconds(self) -> float:
        return float(max(rank["end"] - rank["start"] for rank in self.ranks))

    @property
    def label(self) -> str:
        return f"{self['id']}: {self['name']}"

    @property
    def busy(self) -> list[float]:
        """The seconds in which each rank did not wait."""
        return [sum(phases.values()) - phases["waiting"] for phases in self.each("seconds")]

    @property
    def shuffled(self) -> list[int]:
        """The bytes that its shuffle left on each rank. Zeros, if the file is too old to say."""
        return [rank["bytes_received"] + rank["bytes_kept"] if "bytes_kept" in rank else 0
                for rank in self.ranks]

    @property
    def tree(self) -> list[int]:
        """The nodes at each level of its reduction tree, from the partitions to the root."""
        nodes = [level["nodes"] for level in self["tree_levels"]]
        leaves = self.ranks[0].get("tree_route", {}).get("leaves", self["partitions"])
        return [leaves, *nodes] if nodes else []

    @property
    def route(self) -> str:
        """How its tree's accumulators travelled, such as "levels: 2 hop(s) of up to 31 sender(s)"."""
        if "tree_route" not in self.ranks[0] or len(self.ranks) == 1:
            return ""
        routes = self.each("tree_route")
        senders = max(route["fan_in"] for route in routes)
        return f"{routes[0]['kind']}: {routes[0]['hops']} hop(s) of up to {senders:,} sender(s)"


@dataclass(frozen=True)
class Metrics:
    run: dict[str, Any]
    ranks: list[dict[str, Any]]
    stages: list[Stage]

    @property
    def seconds(self) -> float:
        return float(max(rank["seconds"] for rank in self.ranks))

    @property
    def traffic_block(self) -> int:
        """The receivers that one entry of `bytes_to_rank` stands for. In files of 0.1.0 it is always one."""
        return int(self.run.get("traffic_block", 1))

    @property
    def simulated(self) -> bool:
        return str(self.run["versions"]["mpi"]).startswith("SMPI")

    @property
    def oversubscribed(self) -> bool:
        """Whether the ranks of some machine had fewer CPUs than one each."""
        cpus = defaultdict(set)
        for rank in self.ranks:
            cpus[rank["machine"]].update(rank["cpus"])
        ranks = Counter(rank["machine"] for rank in self.ranks)
        return not self.simulated and any(count > len(cpus[machine]) for machine, count in ranks.items())

    def total(self, name: str) -> int:
        return sum(rank["totals"][name] for rank in self.ranks)

    def phase(self, name: str) -> float:
        return float(sum(rank["totals"]["seconds"][name] for rank in self.ranks) / len(self.ranks))


def read_metrics(path: Path) -> Metrics:
    try:
        content = json.loads(path.read_bytes())
        if content["format"] != "fanin metrics 1":
            raise ValueError(f"its format is {content['format']!r}")
        by_id = defaultdict(list)
        for rank in content["ranks"]:
            for stage in rank["stages"]:
                by_id[stage["id"]].append(stage)
        return Metrics(content["run"], content["ranks"], [Stage(records) for records in by_id.values()])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise Failure(f"{path} is not a metrics file of this version of fanin ({error})") from error
