"""The ranks of a job, the sources of tables, and the end of the program."""
from __future__ import annotations

import atexit
import ctypes
import functools
import os
import sys
import threading
from typing import Any, Iterable, Literal, Mapping, Sequence

from . import _native
from ._calls import Caller, TableHandle, in_notebook, show_progress
from ._error import Error
from ._table import Plan, Table
from ._values import OffersArrow, Path, Strings

_PATIENCE_SECONDS = 10

_open_contexts: dict[Context, None] = {}  # The one that was used last comes last.
_default_lock = threading.Lock()
_place_in_world: list[int] = []  # The rank and the size, once a context on all ranks has shown them.


class Context:
    """The ranks of a job, with their settings. `fanin.read` and the like use one with the defaults.

    `comm` is an mpi4py communicator, and by default all ranks. `memory` is a rank's budget, in bytes or as
    "512M". `scratch` is the folder for spill files. `metrics` is a JSON file, which `close` writes.
    `progress` shows on standard error how far a long action has come. Making a context is collective.
    """

    __module__ = "fanin"

    def __init__(self, comm: Any = None, *, memory: int | str | None = None, scratch: Path | None = None,
                 metrics: Path | None = None, overwrite_metrics: bool | None = None,
                 checkpoint_seconds: float | None = None, progress: bool | Literal["bar"] = True) -> None:
        self._settings = {"memory": memory, "scratch": scratch, "metrics": metrics,
                          "overwrite_metrics": overwrite_metrics, "checkpoint_seconds": checkpoint_seconds,
                          "progress": "bar" if progress and in_notebook() else progress}
        self._caller = Caller(_create(comm, _native.options({**self._settings, "language": "python"})))
        self._caller.local("context_close_with_mpi", self._caller.handle)
        self._has_launched = False
        self.rank: int = self._caller.library.fanin_context_rank(self._caller.handle)
        self.size: int = self._caller.library.fanin_context_size(self._caller.handle)
        _open_contexts[self] = None
        if comm is None:
            _place_in_world[:] = self.rank, self.size

    def read(self, paths: Path | Iterable[Path], *, launcher: str | Sequence[str] | None = None,
             table: str | None = None, partitions: int | None = None, delimiter: str | None = None,
             skip: int | None = None, header: bool = True, decimal_comma: bool = False,
             quotes: Literal["csv", "none"] | None = None, missing: Strings = (), comment: str | None = None,
             skip_after_header: int | None = None, skip_footer: int | None = None, row_names: bool = False,
             bad_rows: Path | None = None, overwrite: bool = False) -> Table:
        """A table of files, globs or folders, whose format is detected from the content. Collective.

        `table` is the group or dataset in an HDF5 file. The other options are those of the program, and what
        is left out is found from the data. With a `launcher` such as "srun -n 512", each action on the table
        runs as a job of its own, and brings its result back.
        """
        options = dict(table=table, partitions=partitions, delimiter=delimiter, skip=skip, header=header,
                       decimal_comma=decimal_comma, quotes=quotes, missing=_native.listed(missing),
                       comment=comment, skip_after_header=skip_after_header, skip_footer=skip_footer,
                       row_names=row_names, bad_rows=bad_rows, overwrite=overwrite)
        files = _native.listed(paths)
        words = None
        if launcher is not None:
            from ._launch import launcher_words
            words = launcher_words(launcher, files, self.size)
        handle = TableHandle(self._caller)
        self._collective("read_table", self._caller.handle, _native.strings(files), _native.options(options),
                         handle.place)
        return Table(self, handle, Plan("read", None, (files,), options), words)

    read_table = read

    def from_arrays(self, columns: Any, *, units: Mapping[str, str] | None = None,
                    calendars: Mapping[str, str] | None = None) -> Table:
        """A table of this rank's rows: a dict of arrays, a DataFrame, or a structured array.

        All ranks give the same names. Arrays of numbers, times and fixed-width text are not copied: the table
        keeps them alive, and each action reads them again. An N x k array `V` gives `V[0]`, `V[1]`, ...
        """
        from ._arrays import Arrays
        arrays = Arrays(columns, units or {}, calendars or {})
        handle = TableHandle(self._caller)
        self._caller.local("from_arrays", self._caller.handle, arrays.structs, len(arrays.structs),
                           handle.place)
        return Table(self, handle, Plan("from_arrays", None, (), {}, (handle, arrays)))

    def from_arrow(self, source: OffersArrow) -> Table:
        """A table of this rank's rows, from pyarrow, Polars, DuckDB or the like. They are not copied."""
        from ._capsules import stream_in
        if not hasattr(source, "__arrow_c_stream__"):
            raise Error(f"a {type(source).__name__} offers no __arrow_c_stream__: use from_arrays", "usage")
        capsule = source.__arrow_c_stream__()
        handle = TableHandle(self._caller)
        self._caller.local("from_arrow", self._caller.handle, stream_in(capsule), handle.place)
        return Table(self, handle, Plan("from_arrow", None, (), {}, (handle,)))

    def cancel(self) -> None:
        """Makes the running action, or else the next, fail on every rank. It is safe in another thread."""
        self._caller.library.fanin_context_cancel(self._caller.handle)

    def close(self) -> None:
        """Ends the work on this context, and writes its metrics. The program's end does too. Collective."""
        # The metrics of a launched job are not to be replaced by those of this process.
        if _open_contexts.pop(self, "closed") is None and not self._has_launched:
            self._caller.local("context_close", self._caller.handle)

    def __enter__(self) -> Context:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if error is None:
            self.close()
        else:
            self._close_after(error)

    def _close_after(self, error: BaseException | None) -> None:
        """Closes it without raising. An error that the other ranks have not heard of is passed on to them."""
        is_own = not (error is None or isinstance(error, SystemExit)
                      or (isinstance(error, Error) and error.rank is not None))
        try:
            if is_own and self.size > 1 and _open_contexts.pop(self, "closed") is None:
                message = f"{type(error).__name__}: {error}"
                self._caller.local("context_abandon", self._caller.handle, _native.message(message))
            self.close()
        except Error as failure:
            if error is None:
                print(f"fanin: {failure}", file=sys.stderr)

    def _collective(self, name: str, *arguments: Any, suspends: bool = False) -> None:
        if _open_contexts.pop(self, "closed") is None:
            _open_contexts[self] = None
        self._caller.collective(name, *arguments, suspends=suspends)


def _create(comm: Any, options: Any) -> int:
    library = _native.library()
    _prepare_exit()
    if comm is not None and not hasattr(comm, "py2f"):
        raise Error(f"comm must be a communicator of mpi4py, not a {type(comm).__name__}", "usage")
    # Until all ranks have arrived, an absent rank cannot be told from a slow one.
    reminder = threading.Timer(_PATIENCE_SECONDS, show_progress, [
        "fanin: still waiting for the other ranks to make their first table (for a table on this rank alone, "
        "pass comm=MPI.COMM_SELF)\n"])
    reminder.daemon = True
    if "mpi4py.MPI" in sys.modules:
        reminder.start()
    handle = ctypes.c_void_p()
    try:
        _native.check(library.fanin_context_create_world(options, ctypes.byref(handle)) if comm is None
                      else library.fanin_context_create_f(comm.py2f(), options, ctypes.byref(handle)))
    finally:
        reminder.cancel()
    return int(handle.value or 0)


@functools.lru_cache(maxsize=None)
def _prepare_exit() -> None:
    process = os.getpid()

    def close_all() -> None:
        if os.getpid() == process:  # A forked child is no rank.
            for context in reversed(list(_open_contexts)):
                context._close_after(getattr(sys, "last_value", None))

    atexit.register(close_all)
    # After the interpreter has ended, so that no exit handler or destructor finds MPI gone.
    ctypes.pythonapi.Py_AtExit(_native.library().fanin_finalize)


@functools.lru_cache(maxsize=None)
def _world() -> Context:
    return Context()


@functools.lru_cache(maxsize=None)
def _attribute_key() -> int:
    """A communicator holds its context as an attribute, since handles are reused after `Free`."""
    def close(_comm: object, _key: int, context: Context) -> None:
        context._close_after(None)

    return int(sys.modules["mpi4py.MPI"].Comm.Create_keyval(delete_fn=close))


def _default(comm: Any) -> Context:
    with _default_lock:
        if comm is None:
            return _world()
        if not hasattr(comm, "Get_attr") or not comm:
            return Context(comm)  # It says what is wrong.
        if (context := comm.Get_attr(_attribute_key())) is None:
            mpi = sys.modules["mpi4py.MPI"]
            if comm == mpi.COMM_WORLD:
                return _world()
            context = Context(comm)
            comm.Set_attr(_attribute_key(), context)
        assert isinstance(context, Context)
        return context


def read(paths: Path | Iterable[Path], *, comm: Any = None, **options: Any) -> Table:
    """`Context.read` on all ranks, or on the mpi4py communicator `comm`."""
    return _default(comm).read(paths, **options)


read_table = read


def from_arrays(columns: Any, *, comm: Any = None, units: Mapping[str, str] | None = None,
                calendars: Mapping[str, str] | None = None) -> Table:
    """`Context.from_arrays` on all ranks, or on the mpi4py communicator `comm`."""
    return _default(comm).from_arrays(columns, units=units, calendars=calendars)


def from_arrow(source: OffersArrow, *, comm: Any = None) -> Table:
    """`Context.from_arrow` on all ranks, or on the mpi4py communicator `comm`."""
    return _default(comm).from_arrow(source)


def rank() -> int:
    """This process's number among all ranks. The first call into fanin is collective."""
    return _place_in_world[0] if _place_in_world else _default(None).rank


def size() -> int:
    """The number of ranks. The first call into fanin is collective."""
    return _place_in_world[1] if _place_in_world else _default(None).size
