"""HTML and SVG as trees, so that a user's text is always escaped."""

import base64
import io
import math
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from PIL import Image

WIDTH = 900  # of every figure
INK, MUTED, RULE, PAPER = "#1c2430", "#667080", "#d5d9e0", "#f4f5f7"
# Okabe and Ito's colours, which people with colour blindness can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b5a818", "#4b3f8f")
VERDICT_COLOURS = {"good": "#00795a", "fair": "#9a6700", "poor": "#c2410c", "failed": "#8a1c2b", "uncalibrated": MUTED}
_LETTER_WIDTH = 0.56  # of the font's size, on average


def tag(name: str, /, *children: Element | str | Iterable[Element] | None, **attributes: object) -> Element:
    """`stroke_width` is written as `stroke-width`, and `class_` as `class`."""
    element = Element(name)
    for key, value in attributes.items():
        element.set(
            key.rstrip("_").replace("_", "-"), f"{round(value, 2):g}" if isinstance(value, float) else str(value)
        )
    for child in children:
        if isinstance(child, str) and len(element):
            element[-1].tail = (element[-1].tail or "") + child
        elif isinstance(child, str):
            element.text = (element.text or "") + child
        elif isinstance(child, Element):
            element.append(child)
        elif child is not None:
            element.extend(child)
    return element


def figure(height: float, *children: Element | Iterable[Element] | None) -> Element:
    style = {"font_family": "Helvetica, Arial, sans-serif", "font_size": 12, "fill": INK}
    return tag("svg", *children, xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {WIDTH} {height:.0f}", **style)


def panel(x: float, y: float, size: tuple[float, float], *children: Element | Iterable[Element] | None) -> Element:
    """A screen, which clips what is drawn on it."""
    width, height = size
    ground = tag("rect", width=width, height=height, fill=PAPER)
    edge = tag("rect", width=width, height=height, fill="none", stroke=RULE, stroke_width=2)
    return tag("svg", ground, *children, edge, x=x, y=y, width=width, height=height)


def label(x: float, y: float, text: str, anchor: str = "start", room: float = WIDTH, **attributes: object) -> Element:
    """Text that is longer than its `room` is cut short, and is whole in a tooltip."""
    letters = int(room / (12 * _LETTER_WIDTH))
    shown = (text,) if len(text) <= letters else (text[: letters - 1] + "…", tag("title", text))
    return tag("text", *shown, x=x, y=y, text_anchor=anchor, **attributes)


def text_width(text: str) -> float:
    return 12 * _LETTER_WIDTH * len(text)


def line(x1: float, y1: float, x2: float, y2: float, stroke: str = RULE, **attributes: object) -> Element:
    return tag("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke, **attributes)


def points_of(corners: Iterable[Iterable[float]]) -> str:
    return " ".join(",".join(f"{value:.1f}" for value in corner) for corner in corners)


def axis(left: float, right: float, top: float, bottom: float, most: float, title: str) -> list[Element]:
    """Grid lines from 0 at `left` to `most` at `right`, with their numbers and a title below."""
    power = 10 ** math.floor(math.log10(most / 8))
    step = next(factor * power for factor in (1, 2, 5, 10) if most / (factor * power) <= 8.5)
    parts = [label((left + right) / 2, bottom + 34, title, "middle", fill=MUTED)]
    for number in range(int(most / step + 1e-9) + 1):
        x = left + (right - left) * number * step / most
        parts += [line(x, top, x, bottom), label(x, bottom + 16, f"{number * step:g}", "middle", fill=MUTED)]
    return parts


def data_url(picture: Image.Image, kind: str) -> str:
    content = io.BytesIO()
    picture.save(content, kind, quality=85)
    return f"data:image/{kind};base64,{base64.b64encode(content.getvalue()).decode()}"
