"""What `classify` and `regress` share: the flags that say how rows are held out, and the one call that fits."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import pivotfit as pf
from pivotfit.cli.kernel import options as model_options
from pivotfit.cli.shared import options


@dataclass(frozen=True, kw_only=True)
class Testing:
    test: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|SHARE|none",
            help="Score the model on rows that it never sees: this table, or this share of the rows (0.25 or 25%).  "
            "[default: fit all rows, and score them in folds; none skips that]",
        ),
    ] = None
    group: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Keep rows with one value of this column together.  [default: ids that repeat]"
        ),
    ] = None
    time: Annotated[
        str | None, typer.Option(metavar="NAME", help="Order the rows by this column, and always test on later ones.")
    ] = None
    folds: Annotated[
        int | None, typer.Option(min=2, metavar="N", help="The folds of cross-validation.  [default: 5]")
    ] = None
    seed: options.Seed = 0

    @property
    def file(self) -> Path | None:
        return None if self.test == "none" else model_options.held_out_file(self.test)

    def evaluate(
        self,
        model: Any,
        data: Path,
        target: str | None,
        kind: Literal["label", "number"],
        reading: options.Reading,
        **others: Any,
    ) -> "pf.Evaluation":
        rows = pf.read_rows(data, target=target, kind=kind, group=self.group, time=self.time, **reading.arguments())
        test = self.test != "none" and self.test and model_options.held_out("--test", self.test, rows, reading)
        return pf.evaluate(model, rows, test=test, folds=self.folds or 5, seed=self.seed, **others)


@dataclass(frozen=True, kw_only=True)
class Sizing:
    max_centres: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Choose among the models with at most N centres.")
    ] = None
    max_columns: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Let learned centres read at most N columns.")
    ] = None


def typed(context: typer.Context, *names: str) -> dict[str, bool]:
    """For each of these parameters' flags, whether the user gave it."""
    parameters = (each for each in context.command.params if each.name in names)
    return {
        each.opts[0]: getattr(context.get_parameter_source(each.name or ""), "name", "") != "DEFAULT"
        for each in parameters
    }
