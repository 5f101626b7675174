"""A document as HTML that needs no other file. Everything is escaped unless it is `Markup`."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from importlib.metadata import version
from itertools import count

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from pivotfit.reports.document import PAGE_ROWS, Block, Document, Figure, Interactive, PageOnly, Rerun
from pivotfit.reports.formats import svg
from pivotfit.reports.formats.spelling import Spelling, written
from pivotfit.reports.shared.cells import cell_text, counted, fits, is_numeric, number, percent


def page(document: Document, spelling: Spelling = str) -> str:
    return _render("formats/page.html", title=written(document.title, spelling), body=fragment(document, spelling))


def fragment(document: Document, spelling: Spelling = str, *, embedded: bool = False) -> Markup:
    """A <div class="pivotfit"> to put in another page, such as a notebook.

    If it is `embedded`, that page supplies the title and `style_sheet()`, and there are no figures, scripts or inline
    styles, which a strict content security policy would block.
    """
    numbers = count()
    sections = [(each.title, list(_shown(each.blocks, embedded))) for each in filter(None, document.sections)]
    return _render(
        "formats/document.html",
        document=document,
        sections=[(title, blocks) for title, blocks in sections if blocks],
        embedded=embedded,
        words=partial(written, spelling=spelling),
        picture=lambda figure: svg.picture(figure, next(numbers)),
    )


def style_sheet() -> str:
    return _render("formats/document.css")


def _shown(blocks: Iterable[Block | None], embedded: bool) -> Iterator[Block]:
    for block in filter(None, blocks):
        if isinstance(block, PageOnly):
            yield from _shown(block.make(), embedded)
        elif not (embedded and isinstance(block, Figure | Interactive)):
            yield block


def _render(template: str, /, **context: object) -> Markup:
    return Markup(_environment().get_template(template).render(context))


def _unbroken(text: str) -> Markup:
    """`text`, in which no line can end in a sign or a hyphen."""
    parts = re.split(r"([-−+*]+ ?[^\s-])", text)
    return Markup().join(
        Markup("<span>{}</span>").format(part) if at % 2 else escape(part) for at, part in enumerate(parts)
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("pivotfit", "reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, percent=percent, counted=counted, cell=cell_text, is_numeric=is_numeric)
    environment.filters.update(fits=fits, unbroken=_unbroken, kind=lambda block: type(block).__name__)
    environment.tests["rerun"] = lambda value: isinstance(value, Rerun)
    environment.globals.update(version=version("pivotfit"), page_rows=PAGE_ROWS, render=_render)
    return environment
