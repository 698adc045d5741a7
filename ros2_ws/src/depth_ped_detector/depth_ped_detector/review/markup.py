"""HTML and SVG as a tree, in which a string is always text and never markup."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from ..console import printable

Child = Element | str


def tag(name: str, /, *children: Child, **attributes: object) -> Element:
    """In an attribute's name, `_` stands for `-`, and `css` for `class`."""
    element = Element(name)
    for key, value in attributes.items():
        text = f"{value:.1f}" if isinstance(value, float) else str(value)
        element.set("class" if key == "css" else key.replace("_", "-"), text)
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif len(element):
            element[-1].tail = f"{element[-1].tail or ''} {printable(child)}"
        else:
            element.text = (element.text or "") + printable(child)
    return element


def table(headings: Sequence[str], rows: Iterable[Sequence[Child]]) -> Element:
    head = tag("thead", tag("tr", *(tag("th", heading, scope="col") for heading in headings)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag("div", tag("table", head, body), css="scrolls")


def clock_time(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def round_step(least: float) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that is at least this."""
    return next(step for power in range(-1, 20) for digit in (1, 2, 5) if (step := digit * 10.0**power) >= least)
