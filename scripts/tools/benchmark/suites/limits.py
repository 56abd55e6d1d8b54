"""How far fanin is from what the machine can do."""
from tools.benchmark import tables
from tools.benchmark.bench import Bench
from tools.benchmark.contest import Contest, Role
from tools.benchmark.queries import QUESTIONS


def read(bench: Bench) -> Contest:
    table = tables.csv()(bench)
    return Contest([bench.fanin(*QUESTIONS["q1"].arguments(table)),
                    bench.compiled("limit", "limits", "read", table.ours, whole_counts=True)],
                   note="q1 against reading the file")


def exchange(bench: Bench) -> Contest:
    pairs = 10 * bench.rows
    return Contest([bench.compiled("fanin", "library", "partition", pairs, pairs),
                    bench.compiled("limit", "limits", "alltoallv", 16 * pairs)],
                   note="partition_by against MPI_Alltoallv")


def narrow(bench: Bench) -> Contest:
    jobs = [("fanin", "narrow", Role.RIVAL), ("limit", "loop", Role.RIVAL),
            ("one flat_map", "one_step", Role.SHOWN)]
    return Contest([bench.compiled(name, "library", job, 10 * bench.rows, bench.rows, role=role)
                    for name, job, role in jobs],
                   note="five operators against a hand-written loop")


CASES = {"read": read, "exchange": exchange, "narrow": narrow}
