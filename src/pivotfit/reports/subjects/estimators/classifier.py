"""A classifier: how often it is right on new rows, the rule that it follows, and what it is made of."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pivotfit.arrays import Ints
from pivotfit.errors import Option, Words
from pivotfit.estimators.classes import KernelClassifier
from pivotfit.estimators.decisions import class_place, is_rare, is_yes
from pivotfit.estimators.evaluation import Evaluation
from pivotfit.estimators.judgement import Judgement, Score
from pivotfit.names import listed, quoted
from pivotfit.reports.document import Code, Document, Explanation, Finding, Section, Table, Text, records
from pivotfit.reports.shared.cells import counted, number, percent
from pivotfit.reports.subjects.estimators import common, kernel, learned, probabilities, tuning
from pivotfit.reports.subjects.estimators.equation import Equation
from pivotfit.reports.subjects.estimators.regions import decision_figure

_MOST_CLASS_COLUMNS, _MOST_CLASSES = 8, 30
_OUTWEIGHED = 0.9  # of the largest class; for a class with more rows, equal weights change next to nothing
_ROUNDED_OFF = 1e-4  # a written equation may differ from the model's score, whose margin is about 1, by this much


def describe(evaluation: Evaluation) -> Document:
    told, fitted, judgement = _Classifier(evaluation), evaluation.fitted, evaluation.judgement
    cautions = [Finding(caution, warning=True) for caution in told.cautions]
    return Document(
        told.title,
        headline=told.headline,
        subtitle=kernel.setting(fitted) if told.is_kernel else learned.setting(fitted),
        facts=told.facts,
        sections=[
            Section("", [told.rule, *common.how_judged(evaluation), *cautions]),
            told.equation_section,
            *([] if told.is_kernel else learned.sections(evaluation)),
            judgement and _confusion_section(judgement),
            judgement and probabilities.threshold_section(judgement, told.focus, told.threshold),
            judgement and probabilities.figure_section(judgement, told.focus),
            *(told.kernel_sections if told.is_kernel else []),
            common.reading_section(fitted),
        ],
        data=told.as_json,
        sheets=common.prediction_sheet(evaluation, "label") | told.sheets,
    )


@dataclass(frozen=True)
class _Classifier:
    evaluation: Evaluation

    @property
    def model(self) -> Any:
        return self.evaluation.fitted.estimator

    @property
    def is_kernel(self) -> bool:
        return isinstance(self.model, KernelClassifier)

    @cached_property
    def sizes(self) -> Ints:
        """Of the classes: among the training rows if they are known, else among the judged ones."""
        training, judgement = self.evaluation.fitted.training, self.evaluation.judgement
        labels = training.rows.target if training else judgement.y if judgement else self.model.classes_
        return np.bincount(np.searchsorted(self.model.classes_, np.asarray(labels)), minlength=len(self.model.classes_))

    @cached_property
    def focus(self) -> int:
        """The class of interest: the one that is named, or else a "yes" unless its "no" is rare, or the smaller."""
        model = self.model
        if model.pos_label_ is not None:
            return class_place(model.classes_, model.pos_label_, "pos_label")
        if model.threshold is not None or (is_yes(model.classes_[1]) and not self.has_rare_class):
            return 1
        return len(self.sizes) - 1 - int(self.sizes[::-1].argmin())

    @property
    def has_rare_class(self) -> bool:
        return is_rare(self.sizes)

    @property
    def threshold(self) -> float | None:
        """On the probability of the class of interest, if that is how two classes are told apart."""
        costs = self.model.costs_
        return None if costs is None or len(costs) > 2 else float(round(costs[1 - self.focus] / costs.sum(), 12))

    @property
    def is_tilted(self) -> bool:
        """Whether it was asked to weigh some errors more than others, so that accuracy is not its aim."""
        costs = self.model.costs_
        return self.model.class_weight not in (None, "auto") or (costs is not None and bool(np.ptp(costs)))

    @property
    def title(self) -> str:
        size = (
            counted(len(self.model.support_), kernel.unit(self.model)) if self.is_kernel else learned.size(self.model)
        )
        return f"A classifier of {quoted(common.target_name(self.evaluation))} with {size}"

    @cached_property
    def area(self) -> Score | None:
        judgement = self.evaluation.judgement
        has_focus = len(self.sizes) == 2 or self.has_rare_class or self.model.pos_label_ is not None
        return judgement.roc_auc(self.focus) if judgement and has_focus else None

    def guessing(self, judgement: Judgement) -> float:
        """The accuracy of always guessing the largest class."""
        return float(np.mean(judgement.codes == self.sizes.argmax()))

    @property
    def headline(self) -> str:
        if (judgement := self.evaluation.judgement) is None:
            return f"{self.title}. {common.NOT_JUDGED}"
        accuracy, classes = judgement.accuracy, self.model.classes_
        rows, guess = common.those_rows(judgement), quoted(classes[self.sizes.argmax()])
        guessing = f"Always guessing {guess} is right for {percent(self.guessing(judgement))}."
        right = f"is right for {percent(accuracy.value)} of {rows}{common.within(judgement, accuracy)}. {guessing}"
        if not (self.has_rare_class and self.ranks_well and accuracy.low <= self.guessing(judgement)):
            return f"{self.title} {right}"
        # Accuracy says nothing where one guess is nearly always right.
        caught, label = percent(probabilities.caught(judgement, self.focus, 0.2), 0), quoted(classes[self.focus])
        return f"{self.title} finds {caught} of the {label} rows in the fifth that it rates likeliest. It {right}"

    @property
    def ranks_well(self) -> bool:
        return self.area is not None and self.area.low > 0.5

    @cached_property
    def own_score(self) -> Score | None:
        """On the judged rows, by the scoring that tuned the model, unless that is accuracy."""
        judgement = self.evaluation.judgement
        if judgement is None or not tuning.is_tuned(self.model):
            return None
        if (scoring := tuning.scoring_of(self.model)) == "roc_auc" and self.area:
            return self.area
        is_asked = isinstance(self.model.scoring, str) and scoring != "accuracy"
        return judgement.scored(scoring, self.evaluation.seed) if is_asked else None

    @property
    def facts(self) -> list[tuple[str, object] | None]:
        if (judgement := self.evaluation.judgement) is None:
            return []
        rows, own = common.ROWS[judgement.kind], None
        if self.own_score and self.own_score is not self.area:
            doubt = common.within(judgement, self.own_score, lambda score: tuning.score_text(self.model, score))
            own = tuning.scoring_name(self.model) + doubt, tuning.score_text(self.model, self.own_score.value)
        area = "ROC AUC" + f" for {quoted(self.model.classes_[self.focus])}" * (len(self.sizes) > 2)
        return [
            (f"of the {rows} are right", percent(judgement.accuracy.value)),
            self.area and (area + common.within(judgement, self.area, "{:.3f}".format), f"{self.area.value:.3f}"),
            own,
            self.cost and (f"cost per row, and {number(self.cost[1], 3)} without a model", number(self.cost[0], 3)),
        ]

    @cached_property
    def cost(self) -> tuple[float, float] | None:
        """Under the user's costs: of the model per row, and of the best class to give every row."""
        if (judgement := self.evaluation.judgement) is None or self.model.costs is None or self.model.costs_ is None:
            return None
        at_stake = self.model.costs_ * judgement.confusion.sum(axis=1) / len(judgement.rows)
        return float(at_stake @ (1 - np.nan_to_num(judgement.recalls))), float(at_stake.sum() - at_stake.max())

    @property
    def rule(self) -> Text | None:
        costs, classes = self.model.costs_, self.model.classes_
        if costs is None or not np.ptp(costs):
            return None
        if self.threshold is not None:
            return Text(
                f"It predicts {quoted(classes[self.focus])} where its probability is above {100 * self.threshold:.3g}%."
            )
        each = listed(
            f"{number(cost / costs.min(), 3)} for {label}" for label, cost in zip(classes, costs, strict=True)
        )
        return Text(f"It predicts the class whose probability, times the cost of missing it, is highest: {each}.")

    @cached_property
    def cautions(self) -> list[str]:
        if (judgement := self.evaluation.judgement) is None:
            return []
        found: list[str] = []
        ranks_well = self.ranks_well and (self.has_rare_class or self.is_tilted)
        if judgement.kind != "training" and judgement.accuracy.low <= self.guessing(judgement) and not ranks_well:
            found += [f"These {common.ROWS[judgement.kind]} do not show that it beats guessing."] * (
                len(self.sizes) == 2 or not self.is_tilted
            )
        if (missed := judgement.recalls < 0.5).any():
            advice: tuple[str | Option, ...] = ()
            if not self.is_tilted and self.sizes[missed].min() < _OUTWEIGHED * self.sizes.max():
                retuned = (" ", Option("scoring", "balanced_accuracy")) * tuning.is_tuned(self.model)
                advice = " To give each class the same weight, add ", Option("class_weight", "balanced"), *retuned, "."
            classes = f"class{'es' * int(missed.sum() > 1)} {listed(self.model.classes_[missed])}"
            found.append(Words(f"It misses most rows of the {classes}.", *advice))
        return found

    @cached_property
    def equations(self) -> list[Equation]:
        """Of a linear model: one for the class of interest, or one for each of more than two classes."""
        model = self.model
        if not self.is_kernel or model.kernel not in (None, "linear"):
            return []
        scaled, what = np.c_[model.coef_, model.intercept_], "score for"
        if model.costs_ is not None:
            scaled = model.calibration_.weights.T @ scaled
            scaled[:, -1] += model.calibration_.offsets
        elif len(scaled) == 1:
            scaled = np.r_[np.zeros_like(scaled), scaled]
        labels = model.classes_
        if len(labels) == 2:
            scaled, labels = scaled[[self.focus]] - scaled[[1 - self.focus]], labels[[self.focus]]
            what = what if model.costs_ is None else "log odds of"
        lefts = (f"{what} {label}" for label in labels)
        return [
            Equation(self.evaluation.fitted, left, row, _ROUNDED_OFF) for left, row in zip(lefts, scaled, strict=True)
        ]

    @property
    def equation_section(self) -> Section | None:
        if not (equations := self.equations):
            return None
        if len(equations) > 1:
            use = "The highest score wins." if self.model.costs_ is None else "Their softmax gives the probabilities."
            return Section("The equations, in the table's units", [*(Code(str(each)) for each in equations), Text(use)])
        use = "It predicts that class where the score is above 0."
        use = use if self.model.costs_ is None else "The probability is 1 / (1 + exp(-log odds))."
        table = Table(equations[0].columns(), most=kernel.MOST_ROWS, bars="Influence")
        return Section("The equation, in the table's units", [Code(str(equations[0])), Text(use, aside=True), table])

    @property
    def kernel_sections(self) -> list[Section | None]:
        fitted, judgement = self.evaluation.fitted, self.evaluation.judgement
        shown = fitted.training or (judgement and fitted.examples(judgement.rows))
        caption = "A new point gets the class of the region that it falls in."
        return [
            Section("Decision regions", [decision_figure(fitted, shown, [("", self.model)], caption)]),
            None if self.model.kernel is None else kernel.centre_section(fitted),
            *(tuning.sections(self.model) if tuning.is_tuned(self.model) else []),
            kernel.range_section(self.model),
            Section("", [Code(tuning.rerun(self.model), "To fit this model again, with no tuning")]),
        ]

    @property
    def sheets(self) -> dict[str, Any]:
        judgement = self.evaluation.judgement
        cuts = probabilities.thresholds(judgement, self.focus, self.threshold)
        tables = {"Confusion": judgement and _confusion_columns(judgement, np.inf), "Thresholds": cuts}
        own = {} if self.is_kernel else learned.sheets(self.evaluation)
        return own | {name: table.copy for name, table in tables.items() if table}

    def as_json(self) -> dict[str, Any]:
        fitted, judgement, model = self.evaluation.fitted, self.evaluation.judgement, self.model
        training, held_out = fitted.training, common.held_out_json(judgement)
        if judgement and held_out:
            own, area = self.own_score, self.area
            held_out |= {"accuracy": judgement.accuracy.value, "interval": judgement.accuracy[1:]}
            held_out |= {"score": own and own.value, "score_interval": own and own[1:]}
            held_out |= {"roc_auc": area and area.value, "roc_auc_interval": area and area[1:]}
        cuts = probabilities.thresholds(judgement, self.focus, self.threshold)
        own_keys = (
            self._kernel_json()
            if self.is_kernel
            else common.reading_json(fitted) | learned.as_json(self.evaluation, model)
        )
        return own_keys | {
            "classes": model.classes_,
            "positive": model.classes_[self.focus] if len(model.classes_) == 2 or self.area else model.pos_label_,
            "threshold": self.threshold,
            "costs": model.costs_,
            "training_errors": training and int((model.predict(training.X) != training.rows.target).sum()),
            "held_out": held_out,
            "test": held_out if judgement and judgement.kind != "out-of-fold" else None,
            "confusion": judgement and self._confusion_json(judgement),
            "thresholds": cuts and records(cuts),
            "cautions": [*self.cautions, *self.evaluation.notes],
        }

    def _kernel_json(self) -> dict[str, Any]:
        model = self.model
        return kernel.model_json(self.evaluation.fitted, tuning.rerun(model)) | {
            "margin": model.margin_ if model.cap_margin else None,
            "equations": list(map(str, self.equations)) or None,
            "cross_validation": tuning.as_json(model) if tuning.is_tuned(model) else None,
        }

    def _confusion_json(self, judgement: Judgement) -> dict[str, Any]:
        return {
            "rows": judgement.kind,
            "matrix": judgement.confusion,
            "recalls": judgement.recalls,
            "largest_class": self.model.classes_[self.sizes.argmax()],
            "largest_class_accuracy": self.guessing(judgement),
        }


def _confusion_section(judgement: Judgement) -> Section:
    table = Table(_confusion_columns(judgement, _MOST_CLASS_COLUMNS), most=_MOST_CLASSES)
    recall = Explanation("A class's recall is the share of its rows that the model gets right.")
    return Section(f"What each class is taken for, on the {common.ROWS[judgement.kind]}", [table, recall])


def _confusion_columns(judgement: Judgement, most_columns: float) -> dict[str, Any]:
    """A row for each true class. Too many classes for a column each get their commonest error instead."""
    names, matrix = list(map(str, judgement.classes)), judgement.confusion
    columns = {"Class": names, "Rows": matrix.sum(axis=1).tolist(), "Recall": list(map(percent, judgement.recalls))}
    if len(names) <= most_columns:
        return columns | {f"As {name}": counts for name, counts in zip(names, matrix.T.tolist(), strict=True)}
    errors = matrix - np.diag(matrix.diagonal())
    commonest = [f"{names[row.argmax()]} ({row.max()})" if row.any() else "" for row in errors]
    return columns | {"Errors": errors.sum(axis=1).tolist(), "Most often taken for": commonest}
