"""Does a sweep's runs. Each has a folder, and counts as done once that holds result.json."""
import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import Any

from ..common import AS_ANY_USER, Failure, say, whole
from .answers import fingerprint
from .launchers import LAUNCHERS, sweep_program
from .studies import STUDIES, Point, filled
from ..metrics import PHASES, read_metrics

Row = dict[str, Any]


def claim_folder(given: argparse.Namespace) -> None:
    """A sweep may come back with more points or repeats, but must not mix two experiments."""
    plan = {name: getattr(given, name)
            for name in ("study", "command", "size", "launcher", "launcher_options", "ignore", "digits")}
    path = given.output / "plan.json"
    if path.exists():
        earlier = json.loads(path.read_text())
        changed = [name for name in plan if plan[name] != earlier.get(name)]
        if changed:
            raise Failure(f"{given.output} holds an experiment with another {', '.join(changed)}: "
                          "name a new folder")
    elif given.output.exists() and any(given.output.iterdir()):
        raise Failure(f"{given.output} is not empty, and holds no experiment: name a new folder")
    given.output.mkdir(parents=True, exist_ok=True)
    with whole(path) as partial:
        partial.write_text(json.dumps(plan))


def finished_runs(folder: Path) -> tuple[dict[str, Any], list[Row]]:
    """The plan of the sweep in a folder, and the runs that it has done."""
    if not (folder / "plan.json").exists():
        raise Failure(f"{folder} holds no experiment: name a metrics file, or an experiment's output folder")
    rows = [{**json.loads(path.read_bytes()), "folder": path.parent.name}
            for path in sorted(folder.glob("runs/*/result.json"))]
    if not rows:
        raise Failure(f"no run of the experiment in {folder} has finished")
    return json.loads((folder / "plan.json").read_bytes()), rows


def launch(given: argparse.Namespace, command: list[str], point: Point, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    size = given.size * (int(point["ranks"]) if given.study == "weak" else 1)
    values = {**point, "size": str(size), "output": str(folder / "output.csv")}
    words = LAUNCHERS[given.launcher](point["ranks"], filled(shlex.split(given.launcher_options), values),
                                      filled(command, values), folder)
    with (folder / "stdout").open("ab") as stdout, (folder / "stderr").open("ab") as stderr:
        status = subprocess.run(words, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr,
                                env={**os.environ, **AS_ANY_USER}).returncode
    if status != 0:
        messages = (folder / "stderr").read_text(errors="replace")[-2000:]
        raise Failure(f"{shlex.join(words)} ended with status {status}:\n{messages}")
    if not (folder / "metrics.json").exists():
        raise Failure(f"{command[0]} wrote no metrics: it needs fanin::run or Context::write_metrics")


def measured(given: argparse.Namespace, point: Point, folder: Path) -> Row:
    metrics = read_metrics(folder / "metrics.json")
    if len(metrics.ranks) != int(point["ranks"]):
        raise Failure(f"the run in {folder} had {len(metrics.ranks)} rank(s), not {point['ranks']}")
    trees = [stage for stage in metrics.stages if stage.tree or stage["name"] == "MPI_Reduce"]
    seconds = metrics.seconds
    if given.study == "depth" and trees:  # The built-in job repeats one tree.
        times = [stage.seconds for stage in trees]
        seconds = sum(times) if given.command else statistics.median(times)
    return {
        "seconds": seconds,
        **{phase: metrics.phase(phase) for phase in PHASES},
        **{name: metrics.total(name) for name in ("shuffle_records", "bytes_sent", "disk_bytes_spilled")},
        "peak_execution_memory": max(rank["totals"]["peak_execution_memory"] for rank in metrics.ranks),
        "levels": ">".join(map(str, trees[0].tree)) if trees else "",
        "route": trees[0].route if trees else "",
        "oversubscribed": metrics.oversubscribed,
        "simulated": metrics.simulated,
        "answer": fingerprint([folder / "stdout", folder / "output.csv"], given.ignore, given.digits),
    }


def sweep(given: argparse.Namespace) -> list[Row]:
    study = STUDIES[given.study]
    command = given.command or [str(sweep_program(given.launcher)), *study.builtin.split()]
    claim_folder(given)
    stopping = Event()

    def one(point: Point, repeat: int) -> Row:
        label = "_".join(f"{name}-{value}" for name, value in [*point.items(), ("repeat", repeat)])
        folder = given.output.resolve() / "runs" / label
        result = folder / "result.json"
        if not result.exists():
            if stopping.is_set():
                raise Failure("an earlier run failed")
            try:
                launch(given, command, point, folder)
            except BaseException:
                stopping.set()
                raise
            row = {**point, "repeat": repeat, **measured(given, point, folder), "folder": label}
            with whole(result) as partial:
                partial.write_text(json.dumps(row))
            say(f"{label}: {row['seconds']:.4g} s{' (oversubscribed)' if row['oversubscribed'] else ''}")
        return dict(json.loads(result.read_text()))

    # Every point runs once before any runs twice, so that a slow spell of the machine is spread over all.
    runs = [(point, repeat) for repeat in range(1, given.repeats + 1) for point in study.points(given)]
    first_of_problem: dict[tuple[str, ...], Row] = {}
    rows = []
    with ThreadPoolExecutor(given.at_once) as pool:
        try:
            for row in pool.map(one, *zip(*runs)):
                first = first_of_problem.setdefault(tuple(row[name] for name in study.problem), row)
                if row["answer"] != first["answer"]:
                    raise Failure(f"the answers of {first['folder']} and {row['folder']} differ: see "
                                  f"{given.output / 'runs'}, and --ignore and --digits")
                rows.append(row)
        finally:
            pool.shutdown(cancel_futures=True)
    if not any(row["answer"] for row in rows):
        say("No answers were compared: the command printed nothing, and wrote nothing to {output}.")
    return rows
