"""The library against Spark's RDDs and DataFrames in Scala, warmed up, on the same cores."""
import functools
from pathlib import Path
from typing import Callable, Optional

from tools.benchmark.bench import Bench, printed_timing
from tools.benchmark.contest import Case, Contender, Contest, Role
from tools.benchmark.start import python_with
from tools.benchmark.suites.wordcount import text
from tools.common import run

SOURCE = Path(__file__).parents[1] / "peers/SparkJobs.scala"
OPENED = ("java.lang", "java.lang.invoke", "java.net", "java.nio", "java.util", "java.util.concurrent",
          "sun.nio.ch", "sun.security.action")


@functools.cache
def java(jars: Optional[Path], work: Path) -> list[str]:
    """Compiles the jobs with the Scala compiler among Spark's jars. Returns the command that runs them."""
    jars = jars or next(python_with("spark", ["pyspark"]).parents[1].glob("lib/*/*/pyspark/jars"))
    run(["java", "-cp", f"{jars}/*", "scala.tools.nsc.Main", "-usejavacp", "-d", work, SOURCE])
    return ["java", "-Xmx10g", "-XX:+UseParallelGC", f"-Dspark.local.dir={work}",
            *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED),
            "-cp", f"{jars}/*:{work}", "SparkJobs"]


def case(job: str, arguments: Callable[[Bench], tuple[object, ...]]) -> Case:
    def contest(bench: Bench) -> Contest:
        given = arguments(bench)

        def spark(api: str) -> Contender:
            command = [*java(bench.spark, bench.work), bench.cores, api, job, *given]
            return Contender(api, lambda: printed_timing(command, {"SPARK_LOCAL_IP": "127.0.0.1"}))
        peers = [spark("RDDs"), spark("DataFrames")]
        if job != "wordcount":
            return Contest([bench.compiled("fanin", "library", job, *given), *peers],
                           note=f"{given[0]:,} pairs, keys from {given[1]:,}", runs_per_turn=3)
        return Contest([bench.compiled("fanin", "library", "compact_wordcount", *given), *peers,
                        bench.compiled("fanin with std::string", "library", job, *given, role=Role.SHOWN)],
                       runs_per_turn=3)
    return contest


CASES = {
    "wordcount": case("wordcount", lambda bench: (text(bench),)),
    "reduceByKey": case("reduce", lambda bench: (2 * bench.rows, bench.rows // 10)),
    "groupByKey": case("group", lambda bench: (2 * bench.rows, bench.rows // 10)),
    "treeAggregate": case("histogram", lambda bench: (2 * bench.rows, bench.rows // 10)),
}
