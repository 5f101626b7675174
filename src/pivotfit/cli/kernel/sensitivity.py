"""What `pivotfit path` and `pivotfit map` share: the flags of their model, and the way from them to the library."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import typer

import pivotfit as pf
from pivotfit.cli.kernel import options as model_options
from pivotfit.cli.shared import options
from pivotfit.cli.shared.show import show
from pivotfit.errors import InputError
from pivotfit.files import check_outputs


@dataclass(frozen=True, kw_only=True)
class Tracing:
    target: model_options.Target = None
    validation: model_options.Validation = None
    gamma: model_options.Gamma = None
    kernel: model_options.Kernel = "rbf"
    degree: model_options.Degree = 3
    coef0: model_options.Coef0 = 0.0
    signed: model_options.Signed = True
    cap_margin: model_options.CapMargin = True
    balanced: model_options.Balanced = False
    one_class: model_options.OneClass = False
    support: model_options.Support = "distance"
    scale: model_options.Scale = True
    seed: options.Seed = 0
    save: options.Save = None

    def check(self, data: Path, at: object, showing: options.Showing) -> None:
        inputs = data, model_options.held_out_file(self.validation)
        check_outputs(inputs, showing.report, self.save, table=showing.output)
        if self.save and at is None and self.validation is None:
            raise InputError(
                "--save needs to know which model. Give --at, or --validation for the one with fewest errors."
            )

    def estimator(self, **prices: float) -> "pf.LPClassifier | pf.LPOneClass":
        shared = model_options.kernel_options(self.kernel, self.degree, self.coef0, self.one_class)
        shared.update(prices, gamma="scale" if self.gamma is None else self.gamma)
        if not self.one_class:
            model_options.refuse("without --one-class", {"--support": self.support != "distance"})
            return pf.LPClassifier(**shared, **model_options.class_options(self.signed, self.cap_margin, self.balanced))
        unused = {"--no-signed": not self.signed, "--no-cap-margin": not self.cap_margin, "--balanced": self.balanced}
        model_options.refuse("with --one-class", {**unused, "--validation": self.validation})
        return pf.LPOneClass(**shared, support=self.support)

    def rows(self, data: Path, reading: options.Reading) -> dict[str, Any]:
        """The arguments that give `trace_path` or `trace_map` its rows."""
        rows = pf.read_rows(data, target=self.target, kind="none" if self.one_class else "label", **reading.arguments())
        text = self.validation
        held_out = None if text is None else model_options.held_out("--validation", text, rows, reading)
        return {"X": rows, "validation": held_out, "scale": self.scale, "seed": self.seed}

    def deliver(self, context: typer.Context, traced: Any, place: Any, showing: options.Showing) -> None:
        """`place` is what the `at` of this path or map takes for the chosen model."""
        show(context, pf.report(traced), showing, ("the model", self.save, lambda file: traced.at(*place).save(file)))
