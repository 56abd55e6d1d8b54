"""Tables, their operations and their actions."""
from __future__ import annotations

import ctypes
import itertools
import operator
import os
import sys
from typing import TYPE_CHECKING, Any, Callable, Mapping, NamedTuple, TypeVar

from . import _native
from ._calls import TableHandle
from ._error import Error
from ._values import Batch, Path, Strings

if TYPE_CHECKING:
    import pandas
    import pyarrow
    import xarray

    from ._context import Context
    from ._results import Result

Accumulator = TypeVar("Accumulator")

_SAMPLE_ROWS = 1024


class Plan(NamedTuple):
    """The call that made a table, for a launched job to repeat. It keeps alive what the library points to."""

    operation: str
    source: Plan | None
    arguments: tuple[Any, ...]
    options: dict[str, Any]
    kept: tuple[Any, ...] = ()


class Column(NamedTuple):
    """What is known of a column before any row is read.

    `type` is the name of a numpy type, or "text", or "cell" for a text file's column, whose type depends on
    its use, or "number" for a computed one, which is an integer or a float like its operands.
    """

    name: str
    type: str
    units: str
    calendar: str
    dimensions: tuple[str, ...]


class Table:
    """Rows with named, typed columns, spread over the ranks.

    Operations are lazy, and give a new table. Actions are collective: every rank must call the same ones.
    An expression is allowed wherever a column is, and `NAME=` names the result.
    """

    __module__ = "fanin"

    def __init__(self, context: Context, handle: TableHandle, plan: Plan, launcher: list[str] | None = None):
        self._context = context
        self._handle = handle
        self._plan = plan
        self._launcher = launcher

    # Operations that keep the rows' order.

    def let(self, name: str, expression: str | None = None) -> Table:
        """Adds a column, or replaces the one of that name: `let("r", "x+y")` or `let("r=x+y")`."""
        texts = [None, name] if expression is None else [name, expression]
        return self._then("let", (name, expression), {},
                          *(None if text is None else _native.encoded(text) for text in texts))

    def where(self, condition: str) -> Table:
        """The rows for which an expression such as "r<5" is true."""
        return self._then("where", (condition,), {}, _native.encoded(condition))

    def select(self, columns: Strings) -> Table:
        """Only these columns or expressions."""
        names = _native.listed(columns)
        return self._then("select", (names,), {}, _native.strings(names))

    def transform(self, keys: Strings = (), aggregates: Strings = "count", *,
                  weight: str | None = None, depth: int | None = None) -> Table:
        """Adds each group's aggregates to its rows. With no keys, the whole table is one group."""
        return self._grouped("transform", keys, aggregates, {"weight": weight, "depth": depth})

    def limit(self, rows: int) -> Table:
        """The first rows."""
        return self._then("limit", (rows,), {}, max(-1, min(operator.index(rows), sys.maxsize)))

    def union_with(self, other: Table) -> Table:
        """This table's rows, then the other's. Columns are matched by name."""
        return self._then("union_with", (other,), {}, _handle_of(other))

    def cache(self) -> Table:
        """Keeps the rows that the first action computes, in memory or on disk, for later ones."""
        return self._then("cache", (), {})

    def map_batches(self, function: Callable[[Batch], Any], *, schema: Mapping[str, Any] | None = None,
                    batch_rows: int = 65536, decode_times: bool = True) -> Table:
        """The rows that `function` returns for each batch, which is a dict of numpy arrays.

        It returns any number of rows, as `from_arrays` takes them, or None. `schema` has the dtype of each of
        their columns. Without it, this call is collective, and tries the function on the first rows.
        """
        from ._functions import Mapper
        options = {"batch_rows": batch_rows, "decode_times": decode_times}
        if schema is None:
            schema = self._try_out(function, options)
        mapper = Mapper(self._context._caller, function, dict(schema))
        return self._then("map_batches", (function,), {"schema": dict(schema), **options}, mapper.callback,
                          None, mapper.columns.structs, len(schema), _native.options(options), kept=(mapper,))

    # Other operations.

    def group_by(self, keys: Strings = (), aggregates: Strings = "count", *, weight: str | None = None,
                 sort: bool = False, depth: int | None = None) -> Table:
        """One row for each group: its keys, then aggregates such as "count", "sum:x" or "T=mean:temp@mass".

        `weight` weights all aggregates that can take one and have none. `sort` orders the groups by key.
        `depth` is that of the tree along which few groups merge; without it, fanin picks the route.
        """
        return self._grouped("group_by", keys, aggregates, {"weight": weight, "sort": sort, "depth": depth})

    def join(self, other: Table, on: Strings = (), *, how: str = "lookup", name: str | None = None) -> Table:
        """Adds the other table's columns, with the prefix `name`. Each key is "KEY" or "LEFT=RIGHT".

        In a "lookup" every row must have exactly one match. "inner", "left", "full", "semi" and "anti" are
        SQL's. Without `on`, two grids join on the dimensions that they share.
        """
        options = {"on": _native.listed(on), "how": how, "name": name}
        return self._then("join", (other,), options, _handle_of(other), _native.options(options))

    def order_by(self, columns: Strings) -> Table:
        """Missing values first, then numbers, then text. "x:desc" reverses. The other columns break ties."""
        names = _native.listed(columns)
        return self._then("order_by", (names,), {}, _native.strings(names))

    # Numeric jobs. `depth` is that of the tree along which partitions merge.

    def stats(self, columns: Strings = (), *, ignore: Strings = (), corr: bool = False,
              depth: int | None = None) -> Table:
        """A row for each column: its count, missing, mean, std, min and max, or else its correlations."""
        options = {"columns": _native.listed(columns), "ignore": _native.listed(ignore), "corr": corr,
                   "depth": depth}
        return self._then("stats", (), options, _native.options(options))

    def logreg(self, label: str, *, positive: str | None = None, features: Strings = (), ignore: Strings = (),
               l2: float | None = None, tolerance: float | None = None, max_iterations: int | None = None,
               drop_missing: bool = False, depth: int | None = None) -> Table:
        """A logistic regression: each `term` and its `coefficient`. The label `positive` counts as 1."""
        options = {"label": label, "positive": positive, "features": _native.listed(features),
                   "ignore": _native.listed(ignore), "l2": l2, "tolerance": tolerance,
                   "max_iterations": max_iterations, "drop_missing": drop_missing, "depth": depth}
        return self._then("logreg", (), options, _native.options(options))

    def kmeans(self, clusters: int | None = None, init: Table | None = None, *, features: Strings = (),
               ignore: Strings = (), seed: int | None = None, tolerance: float | None = None,
               max_iterations: int | None = None, drop_missing: bool = False,
               depth: int | None = None) -> Table:
        """Each `cluster`, its `size` and its centre. `init` has centres to start from."""
        options = {"features": _native.listed(features), "ignore": _native.listed(ignore), "seed": seed,
                   "tolerance": tolerance, "max_iterations": max_iterations, "drop_missing": drop_missing,
                   "depth": depth}
        return self._then("kmeans", (clusters, init), options, None if init is None else _handle_of(init),
                          _native.options({"clusters": clusters, **options}))

    # Actions.

    def save(self, path: Path, *, overwrite: bool = False, pretty: bool = False, command: str | None = None,
             checkpoint: Path | None = None, parts: bool = False) -> int:
        """Writes the format that the file extension names, or CSV to standard output for "-".

        With `parts`, or if `path` ends in a slash, it writes a folder with a file for each rank.
        `checkpoint` is a folder where it saves its progress, for a later run to resume. `command` is kept
        as an attribute in HDF5. Returns the number of rows.
        """
        options = {"overwrite": overwrite, "pretty": pretty, "command": command, "checkpoint": checkpoint}
        if parts:
            path = os.fsdecode(path).rstrip("/") + "/"
        if path == "-":
            sys.stdout.flush()
        if self._launcher:
            return int(self._launch("save", path, **options))
        rows = ctypes.c_int64()
        self._context._collective("save", self._handle, _native.encoded(path), _native.options(options),
                                  ctypes.byref(rows), suspends=checkpoint is not None)
        return rows.value

    def count(self) -> int:
        """The number of rows."""
        if self._launcher:
            return int(self._launch("count"))
        rows = ctypes.c_int64()
        self._context._collective("count", self._handle, ctypes.byref(rows))
        return rows.value

    def to_numpy(self, *, local: bool = False, decode_times: bool = True) -> Batch:
        """A dict of arrays: all rows on every rank, or with `local` each rank's own.

        A missing value is NaN, NaT or None, and integers with one are a masked array. Without `decode_times`,
        times stay numbers in their units.
        """
        from ._results import as_batch
        return as_batch(self._results("own" if local else "all", decode_times))

    def collect(self) -> Batch:
        """`to_numpy()`."""
        return self.to_numpy()

    def collect_local(self) -> Batch:
        """`to_numpy(local=True)`."""
        return self.to_numpy(local=True)

    def to_pandas(self, *, local: bool = False, decode_times: bool = True) -> pandas.DataFrame:
        """The same as a DataFrame. Integers with missing values are nullable, and `attrs` has the units."""
        from ._frames import data_frame
        return data_frame(self._results("own" if local else "all", decode_times))

    def to_xarray(self, *, local: bool = False, decode_times: bool = True) -> xarray.Dataset:
        """The same as a Dataset, whose dimensions are the keys of the last `group_by`, or else `row`."""
        from ._frames import dataset
        return dataset(self._results("own" if local else "all", False), decode_times)

    def to_arrow(self, *, local: bool = False, decode_times: bool = True) -> pyarrow.Table:
        """The same as a table of pyarrow."""
        import pyarrow
        return pyarrow.table(self.arrow_stream(local=local, decode_times=decode_times))

    def arrow_stream(self, *, local: bool = False, decode_times: bool = True) -> ArrowStream:
        """The same for any library that reads Arrow: `polars.DataFrame(table.arrow_stream(local=True))`."""
        return ArrowStream(self, local, decode_times)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.arrow_stream().__arrow_c_stream__()

    def tree_aggregate(self, zero: Accumulator, seq: Callable[[Accumulator, Batch], Accumulator],
                       comb: Callable[[Accumulator, Accumulator], Accumulator], depth: int | None = None,
                       *, neutral_zero: bool = False, batch_rows: int = 65536,
                       decode_times: bool = True) -> Accumulator:
        """Folds each partition's batches with `seq`, and merges the results with `comb` along a tree.

        Each partition and each node of the tree starts from its own copy of `zero`. Both functions may change
        their first argument, and must return the accumulator, which is pickled to be sent.
        Every rank gets the result. Without a `depth`, the order is that of depth 2, on the fastest route.
        """
        from ._functions import Aggregator, saved
        options = {"depth": depth, "neutral_zero": neutral_zero, "batch_rows": batch_rows,
                   "decode_times": decode_times}
        result: Accumulator
        if self._launcher:
            result = self._launch("tree_aggregate", zero, seq, comb, **options)
            return result
        aggregator = Aggregator(self._context._caller, seq, comb)
        start, number = saved(zero), ctypes.c_void_p()
        self._context._collective("tree_aggregate", self._handle, ctypes.byref(aggregator.struct), start,
                                  len(start), _native.options(options), ctypes.byref(number))
        result = aggregator.accumulators.pop(number.value or 0)
        return result

    # These two are collective, but read no rows and launch nothing.

    def schema(self) -> list[Column]:
        """The columns."""
        library, handle, column = _native.library(), ctypes.c_void_p(), _native.Column()
        columns = []
        try:
            self._context._collective("schema", self._handle, ctypes.byref(handle))
            for i in range(library.fanin_rows_column_count(handle)):
                _native.check(library.fanin_rows_column(handle, i, ctypes.byref(column)))
                dimensions = itertools.takewhile(lambda name: name is not None, column.dimensions)
                columns.append(Column(_native.decoded(column.name), _native.TYPES[column.type],
                                      _native.decoded(column.units), _native.decoded(column.calendar),
                                      tuple(map(_native.decoded, dimensions))))
        finally:
            library.fanin_rows_free(handle)
        return columns

    def explain(self) -> str:
        """The query plan: one line for each operation, with its inputs below it."""
        plan = ctypes.c_char_p()
        self._context._collective("explain", self._handle, ctypes.byref(plan))
        return _native.decoded(plan.value or b"")

    def __repr__(self) -> str:
        from ._display import as_text
        return as_text(self)

    def _repr_html_(self) -> str:
        from ._display import as_html
        return as_html(self)

    def __reduce__(self) -> str:
        raise TypeError("a table belongs to its ranks, and cannot be pickled or copied")

    def _then(self, operation: str, arguments: tuple[Any, ...], options: dict[str, Any], *native: Any,
              kept: tuple[Any, ...] = ()) -> Table:
        launchers = [table._launcher for table in (self, *arguments)
                     if isinstance(table, Table) and table._launcher]
        if launchers and launchers[0] != launchers[-1]:
            raise Error(f"{operation} needs tables of one launcher", "usage")
        handle = TableHandle(self._context._caller)
        self._context._caller.local(operation, self._handle, *native, handle.place)
        planned = tuple(argument._plan if isinstance(argument, Table) else argument for argument in arguments)
        return Table(self._context, handle, Plan(operation, self._plan, planned, options, kept),
                     launchers[0] if launchers else None)

    def _grouped(self, operation: str, keys: Strings, aggregates: Strings, options: dict[str, Any]) -> Table:
        lists = (_native.listed(keys), _native.listed(aggregates))
        return self._then(operation, lists, options, *map(_native.strings, lists), _native.options(options))

    def _try_out(self, function: Callable[[Batch], Any], options: dict[str, Any]) -> dict[str, Any]:
        """The schema of the function's result. As an action, so that an exception reaches all ranks."""
        from ._functions import schema_of
        sample = self.limit(_SAMPLE_ROWS)
        none: list[dict[str, Any]] = []
        schemas = sample.tree_aggregate(none, lambda known, batch: [*known, schema_of(function(batch))],
                                        operator.add, **options)
        schemas = schemas or [schema_of(function(sample.to_numpy(decode_times=options["decode_times"])))]
        if not any(schemas):
            raise Error("map_batches got no columns for the first rows: pass schema=, such as {'x': float}",
                        "usage")
        return next(filter(None, schemas))

    def _stream(self, to: str, decode_times: bool) -> Any:
        from ._capsules import new_stream
        stream = new_stream()
        options = _native.options({"to": to, "decode_times": decode_times})
        self._context._collective("to_arrow", self._handle, options, stream.address)
        return stream

    def _results(self, to: str, decode_times: bool) -> list[Result]:
        from ._results import read_results
        if self._launcher:
            return list(self._launch("_results", "root", decode_times))
        stream = self._stream(to, decode_times)
        return read_results(stream.address)

    def _launch(self, action: str, *arguments: Any, **options: Any) -> Any:
        from ._launch import launch
        return launch(self, action, arguments, options)


class ArrowStream:
    """A table's rows for any library that reads Arrow. Each read is an action, and so is collective."""

    __module__ = "fanin"

    def __init__(self, table: Table, local: bool, decode_times: bool) -> None:
        self._table = table
        self._to = "own" if local else "all"
        self._decode_times = decode_times

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        from ._capsules import capsule_of
        table = self._table
        if table._launcher:
            from ._launch import table_of_results
            table = table_of_results(table._context, table._results("all", False))
        return capsule_of(table._stream(self._to, self._decode_times))


def _handle_of(other: Table) -> TableHandle:
    if not isinstance(other, Table):
        raise Error(f"expected a table of fanin, but got a {type(other).__name__}: pass it to from_arrays or "
                    "from_arrow first", "usage")
    return other._handle
