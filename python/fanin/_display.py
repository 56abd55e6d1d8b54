"""A table's repr, as text and HTML. It reads no rows."""
from __future__ import annotations

import html
import shlex

from ._error import Error
from ._table import Column, Plan, Table


def _parts(table: Table) -> tuple[str, list[Column], str]:
    """A title, the columns and the plan."""
    if table._context.size > 1:
        # Often one rank alone prints, so this must not be collective.
        operations = []
        plan: Plan | None = table._plan
        while plan is not None:
            operations.append(plan.operation)
            plan = plan.source
        return f"fanin.Table on {table._context.size} ranks", [], ", then ".join(reversed(operations))
    title = "fanin.Table" + (f", run by {shlex.join(table._launcher)}" if table._launcher else "")
    try:
        return title, table.schema(), table.explain().rstrip()
    except Error as error:
        return title, [], f"An action would fail: {error}"


def _cells(column: Column) -> list[str]:
    return [column.name, column.type, ", ".join(filter(None, [column.units, column.calendar])),
            ", ".join(column.dimensions)]


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() or letter == "\n" else ascii(letter)[1:-1]
                   for letter in text)


def as_text(table: Table) -> str:
    title, columns, plan = _parts(table)
    rows = [_cells(column) for column in columns]
    widths = [max(map(len, cells)) for cells in zip(*rows)]
    lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return _printable("\n".join([title, *lines, plan]))


def as_html(table: Table) -> str:
    def element(tag: str, text: str) -> str:
        return f'<{tag} style="text-align: left">{html.escape(_printable(text))}</{tag}>'

    title, columns, plan = _parts(table)
    rows = ["".join(element("th", heading) for heading in ("column", "type", "units", "dimensions")),
            *("".join(element("td", cell) for cell in _cells(column)) for column in columns)]
    listing = "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>" if columns else ""
    return f"<div>{element('strong', title)}{listing}{element('pre', plan)}</div>"
