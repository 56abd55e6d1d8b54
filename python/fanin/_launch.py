"""Runs one action as a job of its own, under a launcher.

The table's plan goes to the ranks in a file, and rank 0 writes the result beside it. So the launcher gets
only its own words and three paths, and no shell sees any of them.
"""
from __future__ import annotations

import codecs
import ctypes
import os
import pickle
import shlex
import subprocess
import sys
import tempfile
from typing import TYPE_CHECKING, Any, Sequence

from ._calls import show_progress
from ._error import Error
from ._native import library
from ._table import Plan, Table

if TYPE_CHECKING:
    from ._context import Context
    from ._results import Result

_SECONDS_TO_END = 10


def launcher_words(launcher: str | Sequence[str], paths: list[Any], ranks: int) -> list[str]:
    try:
        words = shlex.split(launcher) if isinstance(launcher, str) else list(map(str, launcher))
    except ValueError as error:
        raise Error(f"launcher={launcher!r}: {error}", "usage") from None
    if not words:
        raise Error('launcher is empty: pass a command such as "mpirun -n 4"', "usage")
    if ranks > 1:
        raise Error(f"launcher is for a single process, but this is one of {ranks} ranks", "usage")
    if "-" in paths:
        raise Error("a launched job cannot read this process's standard input", "usage")
    return words


def table_of_results(context: Context, results: list[Result]) -> Table:
    """On rank 0, the rows of columns whose times were not decoded."""
    units, calendars = ({result.name: result.metadata[key] for result in results if key in result.metadata}
                        for key in ("units", "calendar"))
    columns = {result.name: result.values if context.rank == 0 else result.values[:0] for result in results}
    return context.from_arrays(columns, units=units, calendars=calendars)


def _portable(context: Context, plan: Plan, done: dict[int, Plan]) -> Plan:
    """The plan without its handles. Tables of local arrays are replaced by their rows."""
    if id(plan) not in done:
        if plan.operation in ("from_arrays", "from_arrow"):
            rows = Table(context, plan.kept[0], plan)._results("all", False)
            done[id(plan)] = Plan("results", None, (rows,), {})
        else:
            source, *arguments = (_portable(context, part, done) if isinstance(part, Plan) else part
                                  for part in (plan.source, *plan.arguments))
            done[id(plan)] = Plan(plan.operation, source, tuple(arguments), plan.options)
    return done[id(plan)]


def _replayed(context: Context, plan: Plan, done: dict[int, Table]) -> Table:
    if id(plan) not in done:
        source, *arguments = (_replayed(context, part, done) if isinstance(part, Plan) else part
                              for part in (plan.source, *plan.arguments))
        done[id(plan)] = (table_of_results(context, *arguments) if plan.operation == "results"
                          else getattr(source or context, plan.operation)(*arguments, **plan.options))
    return done[id(plan)]


def _pickler(has_functions: bool) -> Any:
    if not has_functions:
        return pickle
    try:
        import cloudpickle
    except ImportError:
        raise Error("to send a function to a launched job, install cloudpickle", "usage") from None
    return cloudpickle


def launch(table: Table, action: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    context, launcher = table._context, table._launcher or []
    context._has_launched = True
    settings = dict(context._settings)
    if settings["progress"] and os.isatty(2):
        settings["progress"] = "bar"
    plans: dict[int, Plan] = {}
    plan = _portable(context, table._plan, plans)
    calls = {action, *(step.operation for step in plans.values())}
    has_functions = not calls.isdisjoint({"tree_aggregate", "map_batches"})
    # The ranks may be on other hosts, which see these two folders but not this one's /tmp.
    shared = os.getcwd() if os.access(".", os.W_OK) else os.path.expanduser("~")
    with tempfile.TemporaryDirectory(prefix=".fanin-launch-", dir=shared) as folder:
        with open(os.path.join(folder, "job"), "wb") as file:
            pickle.dump(sys.path, file)
            pickle.dump(has_functions, file)
            _pickler(has_functions).dump((settings, plan, action, arguments, options), file)
        worker = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_worker.py")
        status, last_words = _run([*launcher, sys.executable, worker, folder])
        if not os.path.exists(result_path := os.path.join(folder, "result")):
            raise Error(f"{shlex.join(launcher)} ended with status {status}, and without a result:\n"
                        + last_words)
        with open(result_path, "rb") as file:
            error, result = pickle.load(file)
    if error is not None:
        raise error
    return result


def _environment() -> dict[bytes, bytes]:
    """Without the variables of this process's own MPI or launcher, which would mislead another launcher.

    `os.environ` lacks those that MPI has set, and C's environment those that the library unsets.
    """
    library().fanin_forget_inherited_launch()
    getenv = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_char_p)(("getenv", ctypes.CDLL(None)))
    return {name: value for name, value in os.environb.items() if getenv(name) is not None}


def _run(command: list[str]) -> tuple[int, str]:
    """Passes the job's standard error on as it comes, and returns its status and the end of that text."""
    try:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE,
                                   env=_environment())
    except OSError as error:
        raise Error(f"cannot start the launcher {command[0]!r}: {error.strerror}") from None
    assert process.stderr is not None
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    tail = ""
    with process:
        try:
            while text := os.read(process.stderr.fileno(), 1 << 16):
                show_progress(shown := decoder.decode(text))
                tail = (tail + shown)[-2000:]
            return process.wait(), tail.strip()
        except BaseException:
            process.terminate()  # Unlike a kill, this lets the launcher end its ranks.
            try:
                process.communicate(timeout=_SECONDS_TO_END)
            except subprocess.TimeoutExpired:
                process.kill()
            raise


def work(folder: str, file: Any) -> None:
    """What each rank of the launched job does."""
    from ._context import Context
    pickler = _pickler(pickle.load(file))
    settings, plan, action, arguments, options = pickle.load(file)
    rank = 0
    outcome: tuple[Error | None, Any]
    try:
        with Context(**settings) as context:
            rank = context.rank
            outcome = None, getattr(_replayed(context, plan, {}), action)(*arguments, **options)
    except Error as error:
        outcome = error, None
    if rank == 0:
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as result:
            pickler.dump(outcome, result, pickle.HIGHEST_PROTOCOL)
        os.replace(result.name, os.path.join(folder, "result"))
