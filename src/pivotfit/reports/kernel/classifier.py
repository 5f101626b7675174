"""A fitted classifier in words and tables, for the terminal and for its report."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pivotfit.estimators.classes import KernelClassifier
from pivotfit.estimators.classifier_cv import LPClassifierCV
from pivotfit.estimators.kernel_model import kernel_of, prices_of
from pivotfit.estimators.prepared import Prepared
from pivotfit.reports.kernel import tuning
from pivotfit.reports.kernel.decision_regions import decision_figure
from pivotfit.reports.kernel.evaluation import LEVEL, Confusion, score_interval
from pivotfit.reports.kernel.model import (
    MOST_FEATURES,
    centre_table,
    data_notes,
    range_table,
    setting,
    single_fit,
    unit,
)
from pivotfit.reports.shared.cells import counted, percent
from pivotfit.reports.shared.page import render
from pivotfit.tables.features import Features
from pivotfit.tables.names import listed, quoted

_MOST_CLASS_COLUMNS = 12
_OUTWEIGHED = 0.9  # of the largest class; for a class with more rows, equal weights change next to nothing


@dataclass(frozen=True)
class Classification:
    model: KernelClassifier
    data: Prepared
    base_command: str  # reads the same rows and asks for the same kind of model, but gives no gamma, C or lam
    training_errors: int
    confusion: Confusion  # on the rows that say most about new ones
    test_score: tuple[float, float, float] | None  # and the ends of its interval, where the scoring is not accuracy

    @classmethod
    def of(
        cls, model: KernelClassifier, data: Prepared, command: str, test: Features | None = None, seed: int = 0
    ) -> Self:
        fitted, score = model.predict(data.X), None
        if test is not None:
            X, y = data.transform(test), np.asarray(test.target)
            confusion = Confusion.of("test", y, model.predict(X), data.y)
            if isinstance(model, LPClassifierCV) and model.scoring != "accuracy" and confusion.matrix.any(axis=1).all():
                score = score_interval(model, model.scoring, X, y, seed)
        elif isinstance(model, LPClassifierCV) and model.cv_confusion_ is not None:
            confusion = replace(Confusion.of("out-of-fold", data.y, fitted, data.y), matrix=model.cv_confusion_)
        else:
            confusion = Confusion.of("training", data.y, fitted, data.y)
        return cls(model, data, command, int((fitted != data.y).sum()), confusion, score)

    @property
    def tuned(self) -> LPClassifierCV | None:
        return self.model if isinstance(self.model, LPClassifierCV) else None

    @property
    def title(self) -> str:
        size = counted(len(self.model.support_), unit(self.model))
        return f"A classifier of {quoted(self.data.table.target_name)} with {size}"

    @property
    def command(self) -> str:
        """The single fit that gives this model."""
        lam, C = prices_of(self.model)
        lam = tuning.short_lam(self.tuned) if self.tuned else lam
        return single_fit(self.base_command, self.model, kernel_of(self.model).gamma, lam, C)

    @property
    def confusion_title(self) -> str:
        return f"What each class is taken for, on the {self.confusion.rows} rows"

    def outcome(self) -> str:
        """The scores, with the one that best foretells new rows first."""
        confusion, tuned, sentences = self.confusion, self.tuned, []
        if confusion.rows == "test":
            low, high = map(percent, confusion.interval)
            sentences.append(
                f"It is right for {percent(confusion.accuracy)} of {counted(confusion.count, 'test row')} that it "
                f"never saw ({LEVEL:.0%} interval: {low} to {high})."
            )
        if tuned and self.test_score:
            score, low, high = (tuning.score_text(tuned, value) for value in self.test_score)
            sentences.append(f"Its {tuning.scoring_name(tuned)} there is {score} ({low} to {high}).")
        if tuned and confusion.rows != "test":
            sentences.append(f"{tuning.validation(tuned)} Those folds also chose it, so expect less on new rows.")
        if not tuned and confusion.rows != "test":
            sentences.append(f"It was not tuned. It is right for {percent(confusion.accuracy)} of its training rows.")
        largest = quoted(confusion.classes[confusion.largest])
        sentences.append(f"Always guessing {largest} is right for {percent(confusion.guessing)}.")
        if confusion.rows != "test":
            sentences.append("For an honest score, add --test 25%.")
        elif tuned:
            sentences.append(tuning.validation(tuned))
        return " ".join(sentences)

    def cautions(self) -> list[str]:
        confusion, found = self.confusion, []
        if confusion.rows == "test" and confusion.interval[0] <= confusion.guessing and not self.model.class_weight:
            found.append("These test rows do not show that it beats guessing.")
        if len(missed := confusion.classes[confusion.recalls < 0.5]):
            sizes = np.unique(self.data.y, return_counts=True)[1]
            remedy = " --balanced" * (not self.model.class_weight)
            remedy += " --scoring balanced_accuracy" * bool(self.tuned and self.tuned.scoring == "accuracy")
            outweighed = sizes[confusion.recalls < 0.5].min() < _OUTWEIGHED * sizes.max()
            advice = f" To give each class the same weight, add{remedy}." if remedy and outweighed else ""
            found.append(f"It misses most rows of the class{'es' * (len(missed) > 1)} {listed(missed)}.{advice}")
        return found

    def facts(self) -> list[tuple[str, Any]]:
        confusion, tuned = self.confusion, self.tuned
        facts: list[tuple[str, Any]] = [("Test accuracy", percent(confusion.accuracy))] * (confusion.rows == "test")
        if tuned:
            facts.append((f"Cross-validated {tuning.scoring_name(tuned)}", tuning.score_text(tuned, tuned.best_score_)))
        return [
            *facts,
            ("Guessing the largest class", percent(confusion.guessing)),
            ("Training errors", percent(self.training_errors / len(self.data.X))),
            (f"{unit(self.model).capitalize()}s", len(self.model.support_)),
        ]


def classifier_report(result: Classification) -> str:
    model, data, tuned = result.model, result.data, result.tuned
    return render(
        "kernel/classifier.html",
        result=result,
        setting=setting(model, data),
        unit=unit(model),
        confusion=result.confusion.table(_MOST_CLASS_COLUMNS),
        decisions=decision_figure(data, [("", model)]),
        centres=centre_table(model, data, MOST_FEATURES),
        errors=tuned and tuning.error_figure(tuned),
        sizes=tuned and tuning.size_table(tuned, result.base_command, ranges=True),
        searched=tuned and tuning.search_table(tuned),
        ranges=range_table(model),
        notes=data_notes(data),
    )
