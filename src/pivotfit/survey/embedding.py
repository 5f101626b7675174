"""A report as a part of the organiser's page, where there is no command line and no Python."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pivotfit.errors import Option
from pivotfit.reports.document import Block, Code, Document, Explanation, Finding, PageOnly, Rerun, Section, Text
from pivotfit.reports.formats import html

_MARK = "\0"


def fragment(document: Document, *, said: str = "") -> str:
    """Escaped HTML. Each finding appears once, and not at all if the page has `said` it above."""
    seen = {said}
    sections = [Section(each.title, list(_kept(each.blocks, seen))) for each in filter(None, document.sections)]
    return str(html.fragment(replace(document, sections=sections), without_options, embedded=True))


def without_options(message: object) -> str:
    """The text of `Words` or of an error, less each sentence that names an option."""
    marked = "".join(_MARK if isinstance(part, Option) else part for part in getattr(message, "parts", [str(message)]))
    return " ".join(sentence for sentence in re.split(r"(?<=[.?!]) (?=[^a-z])", marked) if _MARK not in sentence)


def _kept(blocks: Iterable[Block | None], seen: set[str]) -> Iterator[Block]:
    for block in filter(None, blocks):
        if isinstance(block, PageOnly):
            yield from _kept(block.make(), seen)
        elif isinstance(block, Text | Explanation | Finding):
            if (text := without_options(block.text)) and text not in seen:
                seen.add(text)
                yield replace(block, text=text)
        elif not (isinstance(block, Code) and isinstance(block.text, Rerun)):
            yield block
