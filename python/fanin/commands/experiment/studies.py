"""The four experiments: what each varies, and which of its runs must give one answer."""
import argparse
import itertools
import re
from dataclasses import dataclass

from ..common import Failure

Point = dict[str, str]  # The ranks, and the study's other variables.


@dataclass(frozen=True)
class Study:
    title: str
    variables: tuple[str, ...]  # Beside the ranks.
    problem: tuple[str, ...]  # Runs that agree in these must agree in their answers.
    needs: tuple[tuple[str, ...], ...]  # A user's command has one placeholder of each.
    builtin: str  # The arguments of jobs/bench/sweep.cpp.

    def points(self, given: argparse.Namespace) -> list[Point]:
        names = ("ranks", *self.variables)
        values = [dict.fromkeys(map(str, getattr(given, name))) for name in names]
        return [dict(zip(names, chosen)) for chosen in itertools.product(*values)]

    def check(self, command: list[str]) -> None:
        for choices in self.needs:
            if not any(f"{{{name}}}" in word for name in choices for word in command):
                raise Failure(f"the command needs {' or '.join(f'{{{name}}}' for name in choices)}, "
                              "or every run would do the same")


STUDIES = {
    "strong": Study("Strong scaling", (), (), (), "reduce {size} 10000 1"),
    "weak": Study("Weak scaling", (), ("ranks",), (("size", "ranks"),), "reduce {size} 10000 1"),
    "depth": Study("Tree depth against accumulator size", ("bytes", "depth"), ("ranks", "bytes"),
                   (("depth",),), "tree {bytes} {depth}"),
    "combine": Study("Map-side combine against the number of keys", ("keys", "combine"), ("keys",),
                     (("combine",),), "reduce {size} {keys} {combine}"),
}


def filled(command: list[str], values: dict[str, str]) -> list[str]:
    """Braces around anything but these names stay as they are."""
    def value(match: re.Match[str]) -> str:
        return values.get(match[1], match[0])
    return [re.sub(r"\{(\w+)\}", value, word) for word in command]
