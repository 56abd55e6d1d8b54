"""One case: its contenders, run in turns, and their answers compared."""
import math
import statistics
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Callable, Optional

from tools.common import Failure, say

if TYPE_CHECKING:
    from tools.benchmark.bench import Bench


@dataclass(frozen=True)
class Timing:
    seconds: float  # Without start-up.
    whole: Optional[float] = None  # Of the whole process, unless that also made the input.
    answer: Any = None  # None from a limit, which does not do the job.


class Role(Enum):
    RIVAL = auto()  # The ratio is taken to the fastest of these.
    FURTHER = auto()  # These count in a second ratio, to all peers.
    SHOWN = auto()  # In no ratio.


@dataclass(frozen=True)
class Contender:
    name: str
    run: Callable[[], Timing]
    role: Role = Role.RIVAL


def inequality(ours: Any, theirs: Any) -> Optional[str]:
    return None if ours == theirs else f"{ours} against {theirs}"


@dataclass(frozen=True)
class Contest:
    contenders: list[Contender]  # fanin comes first.
    difference: Callable[[Any, Any], Optional[str]] = inequality
    note: str = ""
    runs_per_turn: int = 1  # More where each contender prints the median of several runs in one process.
    in_mean: bool = True
    shows_start_up: bool = False  # Adds the times of the whole processes, which never get a ratio.

    def against(self, names: list[str]) -> "Contest":
        """With only the peers of these names, or with all if it has none of them."""
        ours, *peers = self.contenders
        return replace(self, contenders=[ours, *([peer for peer in peers if peer.name in names] or peers)])


Case = Callable[["Bench"], Contest]


@dataclass(frozen=True)
class Result:
    contest: Contest
    timings: dict[str, list[Timing]]  # By name, one for each turn. A peer that failed has no entry.

    def seconds(self, name: str) -> float:
        return statistics.median(timing.seconds for timing in self.timings[name])


def play(contest: Contest, repeats: int) -> Result:
    ours, *peers = contest.contenders
    timings: dict[str, list[Timing]] = {contender.name: [] for contender in contest.contenders}
    for turn in range(math.ceil(repeats / contest.runs_per_turn)):
        # Each turn starts with another contender, so that none always follows the same one.
        first = turn % len(contest.contenders)
        for contender in contest.contenders[first:] + contest.contenders[:first]:
            try:
                if contender.name in timings:
                    timings[contender.name].append(contender.run())
            except Failure as failure:
                if contender is ours:
                    raise
                say(f"{contender.name} failed: {failure}")
                del timings[contender.name]

    answers = {peer.name: timings[peer.name][-1].answer for peer in peers if peer.name in timings}
    if not answers:
        raise Failure("every peer failed, so there is nothing to compare with")
    for name, answer in answers.items():
        difference = answer is not None and contest.difference(timings[ours.name][-1].answer, answer)
        if difference:
            raise Failure(f"the answers of {ours.name} and {name} differ: {difference}")
    return Result(contest, timings)
