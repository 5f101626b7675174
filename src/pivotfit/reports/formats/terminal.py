"""A document as text. Users' words are printed as they are: never as markup, never as control codes."""

from collections.abc import Iterator

import rich.table
import rich.text
from rich import box
from rich.console import Console

from pivotfit.reports.document import Block, Code, Document, Finding, Rerun, Section, Table, Text
from pivotfit.reports.formats.spelling import Spelling, written
from pivotfit.reports.shared.cells import is_numeric, percent

_UNLIMITED = 10_000  # columns: a file or a pipe has no width, so nothing there is folded
_LONGEST_RULE = 120


def text(document: Document, spelling: Spelling, width: int | None = None) -> str:
    """With the `width` of a terminal, the text is folded to it and styled."""
    return "\n".join(_Terminal(spelling, width).document(document))


class _Terminal:
    def __init__(self, spelling: Spelling, width: int | None) -> None:
        self._spelling, self._width = spelling, width
        self._console = Console(width=_UNLIMITED, force_terminal=width is not None, force_jupyter=False)

    def document(self, document: Document) -> Iterator[str]:
        yield from self._paragraph(document.headline, "bold")
        yield from self._paragraph(document.subtitle)
        for label, value in filter(None, document.facts):
            yield from self._paragraph(f"  {written(value, self._spelling)} {label}")
        for section in filter(None, document.sections):
            yield from self._section(section)

    def _section(self, section: Section) -> Iterator[str]:
        blocks = [block for block in section.blocks if isinstance(block, Text | Finding | Code | Table)]
        if blocks and section.title:
            yield ""
            yield from self._paragraph(section.title, "bold")
        for place, block in enumerate(blocks):
            title = block.title if isinstance(block, Code | Table) else ""
            if title or (place and Table in (type(block), type(blocks[place - 1]))):
                yield ""
            yield from self._paragraph(title, "bold")
            yield from self._block(block)

    def _block(self, block: Block) -> Iterator[str]:
        match block:
            case Text(words, aside):
                yield from self._paragraph(words, "dim" if aside else "")
            case Finding(words, warning):
                marked = f"{'!' if warning else '-'} {written(words, self._spelling)}"
                yield from self._paragraph(marked, "yellow" if warning else "")
            case Code(code):
                lines = [code] if isinstance(code, Rerun) else code.split("\n")
                yield from (written(line, self._spelling) for line in lines)
            case Table():
                yield from self._table(block)

    def _table(self, table: Table) -> Iterator[str]:
        rows, left_out = table.rows(table.most)
        drawn = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for place, name in enumerate(table.header):
            numeric = is_numeric(row[place] for row in rows)
            drawn.add_column(self._text(name), justify="right" if numeric else "left", overflow="fold")
        for row in rows:
            cells = (
                percent(cell) if name == table.bars else cell for name, cell in zip(table.header, row, strict=True)
            )
            drawn.add_row(*map(self._text, cells))
        has_commands = any(isinstance(row[-1], Rerun) for row in rows)
        for line in self._lines(drawn, None if has_commands else self._width):
            yield line[: self._width or _LONGEST_RULE] if line.startswith("─") else line
        if left_out:
            yield from self._paragraph(f"and {left_out:,} more", "dim")

    def _paragraph(self, words: str, style: str = "") -> list[str]:
        return self._lines(self._text(words, style), self._width) if words else []

    def _text(self, value: object, style: str = "") -> rich.text.Text:
        return rich.text.Text(written(value, self._spelling), style=style)

    def _lines(self, drawn: rich.text.Text | rich.table.Table, width: int | None) -> list[str]:
        with self._console.capture() as capture:
            self._console.print(drawn, width=width)
        return [line.rstrip() for line in capture.get().splitlines()]
