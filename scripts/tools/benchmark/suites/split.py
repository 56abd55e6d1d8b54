"""One compressed file on all cores, against one rank."""
import subprocess
from pathlib import Path

from tools.benchmark import tables
from tools.benchmark.bench import Bench
from tools.benchmark.contest import Case, Contest
from tools.benchmark.queries import QUESTIONS

Q3 = QUESTIONS["q3"]


def case(tool: str, ending: str, threads_flag: str) -> Case:
    def contest(bench: Bench) -> Contest:
        def write(path: Path) -> None:
            with tables.csv()(bench).ours.open("rb") as source, path.open("wb") as target:
                subprocess.run([tool, threads_flag, str(bench.cores)], stdin=source, stdout=target,
                               check=True)
        path = bench.cached(f"table-{tool}.csv.{ending}", write)
        arguments = Q3.arguments(tables.Table(path, path))
        alone = bench.on_one_core().fanin(*arguments, name="fanin on 1 rank")
        return Contest([bench.fanin(*arguments), alone], Q3.difference,
                       f"q3, {path.stat().st_size / 1e6:.0f} MB")
    return contest


CASES = {"bgzip": case("bgzip", "gz", "-@"), "pzstd": case("pzstd", "zst", "-p")}
