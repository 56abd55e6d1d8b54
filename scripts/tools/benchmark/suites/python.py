"""db-benchmark's questions from CSV: the Python package against the program."""
from tools.benchmark import tables
from tools.benchmark.bench import Bench
from tools.benchmark.contest import Case, Contender, Contest, Timing
from tools.benchmark.queries import QUESTIONS, Query


def case(query: Query) -> Case:
    def contest(bench: Bench) -> Contest:
        table, output = tables.csv()(bench), bench.work / "Python.csv"
        script = bench.python_ranks("Python", bench.mpi_python, "fanin_files.groupby", True, path=table.ours,
                                    by=query.by, aggregates=query.aggregates, output=output,
                                    scratch=bench.work)

        def timed() -> Timing:
            output.unlink(missing_ok=True)
            return script.run()
        return Contest([Contender("Python", timed), bench.fanin(*query.arguments(table), name="program")],
                       query.difference, shows_start_up=True)
    return contest


CASES = {name: case(query) for name, query in QUESTIONS.items()}
