"""A report as a list of blocks, written as one HTML page or as Markdown. All text is escaped here."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import TypeAlias

FIGURES_FOLDER = "figures"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff; }
main { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h2 { margin-top: 2.5rem; border-bottom: 2px solid #1c2430; }
h3 { margin: 1.8rem 0 0.2rem; }
p { margin: 0.4rem 0; max-width: 50rem; }
.note { color: #556070; font-size: 0.9rem; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 0.5rem 0; }
th, td { padding: 0.25rem 0.7rem; text-align: right; border-bottom: 1px solid #dde2e8; }
td { white-space: nowrap; }
thead th { vertical-align: bottom; border-bottom-color: #1c2430; }
tr > :first-child { text-align: left; padding-left: 0; }
tbody th { font-weight: 400; min-width: 9rem; }
img { width: 100%; max-width: 56rem; }
"""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Picture:
    title: str
    note: str
    name: str
    png: bytes


Block: TypeAlias = Heading | Paragraph | Table | Picture


def to_html(title: str, blocks: Sequence[Block]) -> str:
    head = f'<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>{escape(title)}</title>'
    body = "\n".join([f"<h1>{escape(title)}</h1>", *map(_html, blocks)])
    return f'<!doctype html>\n<html lang="en">{head}<style>{_STYLE}</style>\n<main>\n{body}\n</main></html>\n'


def _html(block: Block) -> str:
    if isinstance(block, Heading):
        return f"<h2>{escape(block.text)}</h2>"
    if isinstance(block, Paragraph):
        return f"<p>{escape(block.text)}</p>"
    lead = f'<h3>{escape(block.title)}</h3><p class="note">{escape(block.note)}</p>'
    if isinstance(block, Picture):
        source = "data:image/png;base64," + base64.b64encode(block.png).decode()
        return f'{lead}<img alt="{escape(block.title)}" src="{source}">'
    header = "".join(f'<th scope="col">{escape(cell)}</th>' for cell in block.header)
    rows = "".join(
        f'<tr><th scope="row">{escape(name)}</th>{"".join(f"<td>{escape(cell)}</td>" for cell in cells)}</tr>'
        for name, *cells in block.rows
    )
    return f'{lead}<div class="wide"><table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table></div>'


def to_markdown(title: str, blocks: Sequence[Block]) -> str:
    return "\n\n".join([f"# {_plain(title)}", *map(_markdown, blocks)]) + "\n"


def _markdown(block: Block) -> str:
    if isinstance(block, Heading):
        return f"## {_plain(block.text)}"
    if isinstance(block, Paragraph):
        return _plain(block.text)
    lead = f"### {_plain(block.title)}\n\n{_plain(block.note)}\n\n"
    if isinstance(block, Picture):
        return f"{lead}![{_plain(block.title)}]({FIGURES_FOLDER}/{block.name}.png)"
    header, *rows = ([_plain(cell) for cell in row] for row in (block.header, *block.rows))
    rule = ["---", *["---:"] * (len(header) - 1)]
    return lead + "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def _plain(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(text.split()))
