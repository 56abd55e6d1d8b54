"""A weighted sum by integer keys from Python (five times --rows), against np.bincount and Allreduce."""
from tools.benchmark.answers import number_difference
from tools.benchmark.bench import Bench
from tools.benchmark.contest import Case, Contest


def case(keys: int) -> Case:
    def contest(bench: Bench) -> Contest:
        return Contest([bench.python_ranks(name, bench.mpi_python, f"weighted_sums.with_{name}",
                                           rows=5 * bench.rows, keys=keys)
                        for name in ("fanin", "bincount")], number_difference, runs_per_turn=5)
    return contest


CASES = {"1e3": case(1000), "1e6": case(1_000_000)}
