"""Tree actions against MPI's own reductions, from ready vectors to the sum on every rank."""
from tools.benchmark.bench import Bench
from tools.benchmark.contest import Case, Contest, Role

METHODS = {"fanin": "fanin", "MPI_Allreduce": "allreduce", "MPI_Reduce, MPI_Bcast": "reduce_bcast"}


def scalar(bench: Bench) -> Contest:
    return Contest([bench.compiled("fanin", "tree", "fanin", "scalar"),
                    bench.compiled("MPI_Allreduce", "tree", "allreduce", "scalar", role=Role.SHOWN)],
                   note="16 partitions")


def vector(size: int) -> Case:
    return lambda bench: Contest([bench.compiled(name, "tree", method, size)
                                  for name, method in METHODS.items()])


CASES: dict[str, Case] = {
    "scalar": scalar,
    **{f"{size}K": vector(size << 10) for size in (4, 64, 512)},
    **{f"{size}M": vector(size << 20) for size in (1, 4, 16, 64)}}
