"""The mean map of one year out of twenty, against fanin on that year's file alone."""
import functools

from tools.benchmark import grid_answers, grid_inputs
from tools.benchmark.bench import Bench
from tools.benchmark.contest import Contest

YEAR = 2010
MEAN_MAP = ["--by", "lat,lon", "--agg", "value=mean:tas"]


def contest(folder: str, note: str, bench: Bench) -> Contest:
    twenty = grid_inputs.climate(bench, folder)
    alone = grid_inputs.climate(bench, "tas")[0].with_name(f"tas_{YEAR}.nc")
    return Contest([bench.fanin("groupby", *twenty, "--where", f"year(time)=={YEAR}", *MEAN_MAP, ending="nc",
                                hdf5=True),
                    bench.fanin("groupby", alone, *MEAN_MAP, ending="nc", hdf5=True, name="that year alone")],
                   functools.partial(grid_answers.difference, bench.rows), note)


CASES = {"files": functools.partial(contest, "tas", "a file a year"),
         "one_file": functools.partial(contest, "tas-joined", "all years in one file")}
