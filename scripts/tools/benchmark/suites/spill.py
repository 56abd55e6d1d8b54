"""Group state of ten times the budget, against DuckDB with the same total limit."""
import json

from tools.benchmark import tables
from tools.benchmark.bench import Bench
from tools.benchmark.contest import Case, Contest, Role
from tools.benchmark.queries import QUESTIONS, Query

LEAST_BUDGET = 4 << 20
BESIDE_BUDGET = 64 << 20  # What a rank may use beyond its budget. DuckDB gets that too.


def case(query: Query) -> Case:
    def contest(bench: Bench) -> Contest:
        table = tables.csv()(bench)
        arguments = query.arguments(table)
        metrics = bench.work / "metrics.json"
        bench.fanin(*arguments, "--metrics", metrics, "--overwrite").run()
        state = max(rank["totals"]["peak_execution_memory"]
                    for rank in json.loads(metrics.read_text())["ranks"])
        budget = max(state // 10, LEAST_BUDGET)
        contenders = [bench.fanin(*arguments, "--memory", budget),
                      query.peer(bench, "DuckDB", table, memory_bytes=(budget + BESIDE_BUDGET) * bench.cores),
                      bench.fanin(*arguments, name="fanin in memory", role=Role.SHOWN)]
        return Contest(contenders, query.difference, f"{state >> 20} MiB of state in {budget >> 20} per rank")
    return contest


CASES = {"q10": case(QUESTIONS["q10"]), "pairs": case(Query("id3,id6", "sum:v1 mean:v3 min:v2 max:v2"))}
