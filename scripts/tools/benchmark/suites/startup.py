"""q1 on a file of 1,000 rows."""
from dataclasses import replace

from tools.benchmark import tables
from tools.benchmark.bench import Bench
from tools.benchmark.contest import Case, Contest, Role
from tools.benchmark.queries import QUESTIONS

# What fanin sets for itself on one host, so that Open MPI does not look for fabrics and devices.
QUICK_START = ["OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "HWLOC_COMPONENTS=-gl,-opencl,-pci,-linuxio"]


def case(launcher: bool) -> Case:
    def contest(bench: Bench) -> Contest:
        query, table = QUESTIONS["q1"], tables.csv()(replace(bench, rows=1000))
        contenders = [bench.fanin(*query.arguments(table), launcher=launcher),
                      query.peer(bench, "DuckDB", table), query.peer(bench, "Polars", table)]
        if launcher:
            contenders.append(bench.compiled("empty MPI program", "limits", role=Role.SHOWN,
                                             whole_counts=True, settings=QUICK_START))
        return Contest(contenders, query.difference, shows_start_up=True)
    return contest


CASES = {"alone": case(launcher=False), "mpirun": case(launcher=True)}
