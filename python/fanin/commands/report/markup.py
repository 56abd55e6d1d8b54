"""Builds HTML and SVG. Whatever `tag` did not make is text, and is escaped."""
import html
from pathlib import Path
from typing import Iterable, Sequence


class Markup(str):
    pass


def joined(children: Iterable[object]) -> Markup:
    return Markup("".join(child if isinstance(child, Markup) else joined(child) if isinstance(child, list)
                          else html.escape(str(child)) for child in children))


def tag(name: str, *children: object, **attributes: object) -> Markup:
    """`class_` and `stroke_width` become class and stroke-width."""
    listed = "".join(f' {key.rstrip("_").replace("_", "-")}='
                     f'"{html.escape(f"{value:.2f}" if isinstance(value, float) else str(value))}"'
                     for key, value in attributes.items())
    return Markup(f"<{name}{listed}>{joined(children)}</{name}>")


def svg(label: str, width: float, height: float, *children: object) -> Markup:
    picture = tag("svg", *children, width=width, height=height, role="img", aria_label=label)
    return tag("div", picture, class_="scroll")


def box(x: float, y: float, width: float, height: float, hint: str, **attributes: object) -> Markup:
    return tag("rect", tag("title", hint), x=x, y=y, width=width, height=height, **attributes)


def table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> Markup:
    return tag("div", tag("table", tag("tr", [tag("th", name) for name in head]),
                          [tag("tr", [tag("td", cell) for cell in row]) for row in rows]), class_="scroll")


def definitions(facts: dict[str, object]) -> Markup:
    """Those that are empty are left out."""
    return tag("dl", [[tag("dt", name), tag("dd", fact)] for name, fact in facts.items() if fact])


def document(title: str, *body: object) -> str:
    style = Markup(Path(__file__).with_name("style.css").read_text())
    head = tag("head", Markup('<meta charset="utf-8"><meta name="viewport" content="width=device-width">'),
               tag("title", "fanin: ", title), tag("style", style))
    return f"<!DOCTYPE html>\n{tag('html', head, tag('body', *body), lang='en')}\n"


def size(count: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if count < 1024 or unit == "TiB":
            break
        count /= 1024
    return f"{count:.0f} {unit}" if count >= 100 or unit == "B" else f"{count:.1f} {unit}"


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:,.2f} s"
