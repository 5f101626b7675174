"""Fill a template. Everything is escaped unless it is `Markup`."""

import re
from functools import cache
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from pivotfit.reports.shared.cells import cell_text, counted, fits, is_numeric, number, percent
from pivotfit.tables.names import printable


def render(template: str, **context: object) -> Markup:
    """A whole page, if `template` extends base.html, or else a part to put in one. Control characters are spelt out."""
    lines = _environment().get_template(template).render(context).split("\n")
    return Markup("\n".join(map(printable, lines)))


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
    environment.filters.update(fits_phone=fits, unbroken=_unbroken)
    environment.globals["version"] = version("pivotfit")
    return environment
