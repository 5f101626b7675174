"""Gather the commands, run one, and turn its errors and warnings into plain lines."""

import inspect
import pkgutil
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated, NoReturn

import typer

from pivotfit.cli import commands
from pivotfit.cli.shared.flags import flags_of, spelt
from pivotfit.cli.shared.groups import with_groups
from pivotfit.cli.shared.status import status, tell
from pivotfit.errors import PivotfitError, PivotfitWarning
from pivotfit.progress import listening


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit with 0 on success, 1 on bad input or a failed solve, 2 on bad usage and 130 on Ctrl-C."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # its encoding may lack letters of the user's names
    group = typer.main.get_group(build())
    command = group.commands.get(next(iter(sys.argv[1:] if arguments is None else arguments), ""), group)
    flags = flags_of(command)
    try:
        with warnings.catch_warnings(), listening(status.show):
            warnings.simplefilter("default", PivotfitWarning)
            warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {spelt(message, flags)}")
            group(arguments, prog_name="pivotfit")
    except PivotfitError as error:
        _fail(spelt(error, flags))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}. Check the path." if error.filename else f"{error}.")
    except MemoryError:
        _fail("There is not enough memory for this. Use fewer rows or fewer --jobs.")
    finally:
        status.clear()


def build() -> typer.Typer:
    # Help is plain text because loading Rich would more than double the time that it takes.
    app = typer.Typer(
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        add_completion=False,
        no_args_is_help=True,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback(help=_help(_pivotfit))(_pivotfit)
    for module in pkgutil.iter_modules(commands.__path__):
        command = getattr(import_module(f"{commands.__name__}.{module.name}"), module.name)
        app.command(module.name, help=_help(command), no_args_is_help=False)(with_groups(command))
    return app


def _help(command: object) -> str:
    """The docstring, with Click's mark that keeps the lines of the examples as they are."""
    return (inspect.getdoc(command) or "").replace("\nExample", "\n\b\nExample")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"pivotfit {version('pivotfit')}")
        raise typer.Exit


def _pivotfit(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Readable models, fitted exactly by linear and integer programming.

    Examples:
      pivotfit demo
      pivotfit learn --help
    """


def _fail(message: str) -> NoReturn:
    for line in f"Error: {message}".split("\n"):  # a table's problems come one to a line
        tell(line)
    sys.exit(1)
