"""One time step's group-by from Fortran, of 1e4 rows a rank."""
import json

from tools.benchmark.bench import Bench
from tools.benchmark.contest import Case, Contender, Contest, Timing
from tools.common import Failure, run, say

ROWS = 10_000
MOST_GROWTH = 256 << 10  # Under 3 bytes for each of 1e5 steps.


def case(how: str, cells: int, steps: int = 2000) -> Case:
    def contest(bench: Bench) -> Contest:
        def fanin() -> Timing:
            printed = json.loads(run([*bench.mpi("bench/in_situ"), how, steps, ROWS, cells]).stdout)
            say(f"Resident memory grew by {printed['grown']:,} bytes in {steps:,} steps")
            if printed["grown"] > MOST_GROWTH:
                raise Failure("memory grows with the number of steps")
            return Timing(printed["seconds"], answer=printed["answer"])
        by_hand = bench.compiled("loop and MPI_Allreduce", "in_situ", "allreduce", steps, ROWS, cells)
        return Contest([Contender("fanin", fanin), by_hand], note=f"{cells:,} groups, {steps:,} steps")
    return contest


CASES = {"few": case("fanin", 100), "more": case("fanin", 1000), "many": case("fanin", 10_000),
         "sorted": case("sorted", 1000), "long": case("fanin", 100, 100_000)}
