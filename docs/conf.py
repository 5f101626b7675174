"""The manual as a site. The Markdown stays plain: the contents and the reference are added to it here."""

import re
import subprocess
import sys
from importlib.metadata import version as installed_version

import pivotfit as pf
from pivotfit.cli.app import build

project = "pivotfit"
release = installed_version("pivotfit")
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
default_role = "code"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True

# What scikit-learn gives every estimator is in its own manual.
INHERITED = "BaseEstimator, ClassifierMixin, RegressorMixin, OutlierMixin, TransformerMixin, Exception, list, tuple"


def contents(index: str) -> str:
    """A hidden table of contents for each section of the index, from the pages that it links to."""
    sections = re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", index, re.MULTILINE)
    pages = {title: dict.fromkeys(re.findall(r"\]\(([\w/-]+)\.md\)", text)) for title, text in sections}
    return "".join(
        f"\n```{{toctree}}\n:hidden:\n:caption: {title}\n\n{chr(10).join(names)}\n```\n"
        for title, names in pages.items()
    )


def python_reference(_: str) -> str:
    entries = (
        f".. autoclass:: pivotfit.{name}\n   :members:\n   :inherited-members: {INHERITED}\n"
        if isinstance(getattr(pf, name), type)
        else f".. autofunction:: pivotfit.{name}\n"
        for name in sorted(pf.__all__, key=str.lower)
    )
    return "\n```{eval-rst}\n" + "\n".join(entries) + "```\n"


def command_reference(_: str) -> str:
    names = [command.name for command in build().registered_commands]
    helps = (subprocess.check_output([sys.executable, "-m", "pivotfit", name, "--help"], text=True) for name in names)
    return "".join(f"\n## pivotfit {name}\n\n```text\n{text}```\n" for name, text in zip(names, helps, strict=True))


def complete(_, page: str, source: list[str]) -> None:
    if addition := {"index": contents, "reference": python_reference, "commands": command_reference}.get(page):
        source[0] += addition(source[0])


def skip_routing(_, __, name: str, *___) -> bool | None:
    """scikit-learn adds these methods to each estimator."""
    return True if name.endswith(("_request", "get_metadata_routing", "set_output")) else None


def swap_colons(_, kind: str, __, ___, ____, lines: list[str]) -> None:
    """Napoleon takes what precedes a colon in a property's first line for a type. So colons are hidden from it."""
    if kind == "property" and lines:
        lines[0] = lines[0].translate(str.maketrans(":\ue000", "\ue000:"))


def setup(app) -> None:
    app.connect("source-read", complete)
    app.connect("autodoc-skip-member", skip_routing)
    for priority in 400, 600:  # before and after Napoleon
        app.connect("autodoc-process-docstring", swap_colons, priority)
