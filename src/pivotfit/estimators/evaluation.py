"""`evaluate`: fit an estimator to a raw table, and score it on rows that played no part in the fit or its tuning."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from sklearn.base import clone, is_classifier, is_outlier_detector
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.preprocessing import StandardScaler

from pivotfit import checks
from pivotfit.errors import InputError, Option, SolverError, Words
from pivotfit.estimators.applying import steps_of
from pivotfit.estimators.classes import KernelClassifier
from pivotfit.estimators.encoding import TableEncoder
from pivotfit.estimators.fitted import Examples, Fitted, members, reads_tables, target_kind, with_arrays
from pivotfit.estimators.holding_out import hold_out
from pivotfit.estimators.judgement import Judgement, Kind, Score
from pivotfit.estimators.saving import EncodedModel, Saveable
from pivotfit.estimators.tuning.folds import Fold, enough_of, makes_folds, split
from pivotfit.estimators.unnamed import from_array, has_names
from pivotfit.names import folded, quoted
from pivotfit.progress import announce
from pivotfit.tables.features import Rows, read_columns, read_features, read_rows
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.table import warn
from pivotfit.tables.targets import TARGET_COLUMNS

# Each fold repeats the whole fit, so folds end once they have held out this much. That gives accuracy to ±3 points.
_ENOUGH_ROWS = 1_000  # or groups
_ENOUGH_OF_A_CLASS = 100
_ENOUGH_IN_TIME = 5_000  # rows; the last stretch alone may be an unusual one


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A fitted model and its score on held-out rows, as `evaluate` returns them. `pivotfit.report` tells the rest.

    Attributes:
        model: The model of all training rows. It takes raw tables, and has `predict` and `save`.
    """

    model: Any
    fitted: Fitted
    judgement: Judgement | None  # of the rows that say most about new ones
    table: Rows | None = None  # the one that was split
    seed: int = 0
    notes: tuple[str, ...] = ()

    @property
    def measure(self) -> str | None:
        """What `score` is: "accuracy", "mean absolute error", "share below" a quantile, or an interval's "coverage"."""
        estimator = self.fitted.estimator
        if self.judgement is None or self.judgement.kind == "training":
            return None
        if is_classifier(estimator):
            return "accuracy"
        if len(getattr(estimator, "quantiles", ())) > 1:
            return "coverage"
        return "mean absolute error" if getattr(estimator, "quantile", 0) == 0.5 else "share below"

    @property
    def score(self) -> float | None:
        """The `measure` on the held-out rows, or None if there are none."""
        return self._score and self._score.value

    @property
    def interval(self) -> tuple[float, float] | None:
        """The score's 95% interval."""
        return self._score and (self._score.low, self._score.high)

    @property
    def _score(self) -> Score | None:
        if self.judgement is None or self.measure is None:
            return None
        alone = self.measure == "share below" and self.judgement.predictions.ndim == 2
        name = "error" if self.measure == "mean absolute error" else self.measure.replace(" ", "_")
        score: Score = getattr(self.judgement.column(0) if alone else self.judgement, name)
        return score

    def __repr__(self) -> str:
        scored = "" if self.score is None else f", {self.measure} {self.score:.3g}"
        return f"<Evaluation of {type(self.fitted.estimator).__name__}{scored}>"


def evaluate(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    test: Any = None,
    groups: Any = None,
    time: Any = None,
    folds: int = 5,
    scale: bool = True,
    seed: int = 0,
    n_jobs: int | None = None,
    **reading: Any,
) -> Evaluation:
    """Fit a model to a raw table and score it on held-out rows, as `classify`, `regress` and `detect` do.

    Args:
        model: One of pivotfit's estimators, which is left as it was. It gets a `TableEncoder` that suits it, unless it
            ends a pipeline that has one.
        X: A file, a frame, an array, or what `read_rows` returns.
        y: The target's values, or the name of its column. By default, the column that `read_rows` takes.
        test: A share of the rows to hold out, a second table, or a pair (X, y). By default the model is fitted to all
            rows, and the score comes from folds that each repeat the encoding, the tuning and the fit. False asks for
            no score.
        groups: Each row's group, or the name of that column; by default, ids that repeat. No group lies on both sides
            of the test, a fold or a resample.
        time: Each row's date or number, or the name of that column. Rows are then judged only by a model of their past.
        folds: How many parts the rows are cut into. On a large table, only some are needed.
        scale: Whether to standardise the features.
        seed: Fixes the split and the folds.
        n_jobs: If given, it takes the place of the estimator's own for these fits.
        **reading: For a file or a frame, options of `read_rows` such as `id`, `ignore` and `levels`.
    """
    steps = steps_for(model, scale, checks.whole("seed", seed, 0))
    estimator, folds = steps[-1][1], checks.whole("folds", folds, 2)
    if n_jobs:
        _set_jobs(estimator, n_jobs)
    table = read_for(X, y, groups, time, steps, **reading)
    training, tested = table, None
    if test is not None and test is not False:
        if is_outlier_detector(estimator):
            raise InputError("A detector is not scored on held-out rows. Leave out ", Option("test"), ".")
        training, tested = hold_out(table, _test_rows(test, table, reading), seed)
    _check_class_sizes(estimator, training)
    announce("Fitting")
    try:
        whole, fitted = _fit(steps, training)
    except (InputError, SolverError) as error:
        raise type(error)(f"{table.source}: ", *error.parts) from None
    for each in (last := steps_of(whole)[-1], *members(last)) if n_jobs else ():
        _set_jobs(each, None)  # so that equal models give equal files
    evaluation = Evaluation(whole, fitted, None, table, seed)
    if is_outlier_detector(estimator):
        return evaluation
    if tested is not None:
        judgement = Judgement.of("test", fitted.estimator, fitted.examples(tested))
        return replace(evaluation, judgement=judgement, notes=_unused(table, training, tested, test))
    if test is None:
        try:
            return replace(evaluation, judgement=_out_of_fold(steps, fitted, training, folds, seed))
        except (InputError, SolverError) as error:  # which must not cost the user the model
            evaluation = replace(evaluation, notes=(Words("The folds gave no score. ", *error.parts),))
    return replace(
        evaluation, judgement=fitted.training and Judgement.of("training", fitted.estimator, fitted.training)
    )


def judged(model: Any, X: Any = None, y: Any = None, groups: Any = None, time: Any = None) -> Evaluation:
    """A model that is already fitted, on the rows that are given. Its own training rows are recognised."""
    if len(getattr(model, "steps", ())) > 1 and not _are_usual(model.steps):
        X, model = None if X is None else model[:-1].transform(X), model[-1]  # its units are then the last step's
    fitted = Fitted.of(model)
    if X is None:
        return Evaluation(model, fitted, None)
    examples, kind = fitted.examples(X, y, groups, time), target_kind(fitted.estimator)
    if kind != "none" and examples.rows.target is None:
        raise InputError("Give the true values y beside X, so that the model can be judged.")
    seen = getattr(members(fitted.estimator)[0], "_seen", None)
    values = _sketched(fitted, examples)
    if seen and seen.is_of(values):
        fitted = replace(fitted, training=examples)
    rows: Kind = "training" if seen and seen.overlaps(values) else "given"
    judgement = None if kind == "none" else Judgement.of(rows, fitted.estimator, examples)
    return Evaluation(model, fitted, judgement, examples.rows)


def _sketched(fitted: Fitted, examples: Examples) -> Any:
    """The numbers that an estimator's `Sketch` is made of."""
    if not reads_tables(fitted.estimator):
        return examples.X
    return members(fitted.estimator)[0].encoder_.read(examples.X).values


def steps_for(model: Any, scale: bool, seed: int) -> list[tuple[str, Any]]:
    """Unfitted copies, behind an encoder if they need one."""
    steps = list(clone(model).steps) if hasattr(model, "steps") else [("model", clone(model))]
    *before, estimator = (step for _, step in steps)
    if not _are_usual(steps) or getattr(estimator, "kernel", "") == "precomputed":
        raise InputError(
            "Give one of pivotfit's estimators that reads features: alone, or after a TableEncoder or a "
            "StandardScaler. Learned centres need neither."
        )
    cv = getattr(estimator, "cv", None)
    if cv is None and hasattr(estimator, "quantiles"):
        cv = getattr(estimator.estimator, "cv", None)
    if isinstance(cv, int) and makes_folds(estimator) and not reads_tables(estimator):
        splitter = StratifiedKFold if is_classifier(estimator) else KFold  # a table's rows are often sorted
        estimator.set_params(cv=splitter(checks.whole("cv", cv, 2), shuffle=True, random_state=seed))
    if reads_tables(estimator) or isinstance(steps[0][1], TableEncoder):
        return steps
    return [("scale", _encoder(estimator, scale and not before)), *steps]


def _are_usual(steps: list[tuple[str, Any]]) -> bool:
    """Whether the way from a table's units to the estimator's is one that a report can undo."""
    *before, estimator = (step for _, step in steps)
    usual = [[]] if reads_tables(estimator) else [[], [TableEncoder], [StandardScaler], [TableEncoder, StandardScaler]]
    return isinstance(estimator, Saveable) and list(map(type, before)) in usual


def _encoder(estimator: Any, scale: bool) -> TableEncoder:
    if is_outlier_detector(estimator):
        how: Literal["robust", False] = "robust" if scale else False
        return TableEncoder(scale=how, reference=False)
    if is_classifier(estimator):
        return TableEncoder(scale=scale, reference=False, target="label")
    linear = getattr(estimator, "estimator", estimator)
    intercept, positive = getattr(linear, "fit_intercept", True), getattr(linear, "positive", False)
    # With positive coefficients, a level that served as the reference would be forced to be the lowest.
    return TableEncoder(scale=scale, centre=intercept, reference=intercept and not positive, target="number")


def read_for(X: Any, y: Any, groups: Any, time: Any, steps: list[tuple[str, Any]], **options: Any) -> Rows:
    kind, first = target_kind(steps[-1][1]), steps[0][1]
    given = {"target": y, "group": groups, "time": time}
    names: dict[str, Any] = {role: value for role, value in given.items() if isinstance(value, str)}
    reading = {name: getattr(first, name) for name in ("levels", "ignore", "date_order") if hasattr(first, name)}
    reading |= options
    if isinstance(X, Rows):
        if names or options:
            raise InputError("These rows are already read. Give their columns' names and options to read_rows.")
        rows = X
    elif has_names(X):
        rows = read_rows(X, kind=kind if y is None or "target" in names else "none", **names, **reading)
    else:
        cells = from_array(X, None, as_text=False)
        rows = cells if isinstance(cells, Rows) else read_features(cells, ReadOptions(**reading), kind="none")
    y, groups, time = (None if role in names else value for role, value in given.items())
    rows = with_arrays(rows, y, groups, time, kind)
    if y is not None and _holds_target(rows):
        raise InputError(f"X holds the target {quoted(rows.target_name)} too. Drop that column, or give its name as y.")
    if kind != "none" and (rows.target is None or rows.target_kind != kind):
        raise InputError(f"This model needs a target that is a {kind}. Give y, or read the rows with kind={kind!r}.")
    for name in (name for name in rows.names if kind == "none" and folded(name) in TARGET_COLUMNS):
        warn(
            f"{rows.source}: {quoted(name)} is used as a feature. If it holds labels, name it in ",
            Option("ignore"),
            ".",
        )
    return rows


def _holds_target(rows: Rows) -> bool:
    """Whether the feature of the target's name gives it away. Yesterday's value under the same name does not."""
    if rows.target_name not in rows.names:
        return False
    feature = rows.values[:, rows.names.index(rows.target_name)]
    own, true = (np.unique(np.asarray(each), return_inverse=True)[1] for each in (feature, rows.target))
    if rows.target_kind == "label":
        return bool(len(np.unique(np.c_[own, true], axis=0)) == own.max() + 1 == true.max() + 1)
    return np.array_equal(own, true)


def _test_rows(test: Any, table: Rows, reading: dict[str, Any]) -> Any:
    """A share stays as it is."""
    if isinstance(test, str) and test.endswith("%"):
        raise InputError(Option("test"), f" takes a share as a number, such as 0.25, and not {test!r}.")
    if isinstance(test, tuple | list) and len(test) == 2:
        X = test[0] if has_names(test[0]) else from_array(test[0], table.names, as_text=False)
        return with_arrays(read_columns(X, table.columns, lenient=True), test[1], None, None, table.target_kind)
    return read_rows(test, like=table, **reading) if has_names(test) and not isinstance(test, Rows) else test


def _check_class_sizes(estimator: Any, rows: Rows) -> None:
    """A kernel classifier's tuning and probabilities need each class in each fold."""
    if not isinstance(estimator, KernelClassifier) or not makes_folds(estimator):
        return
    classes, counts = np.unique(np.asarray(rows.target), return_counts=True)
    if (least := int(counts.min())) < (folds := getattr(estimator.cv, "n_splits", 1)):
        remedy = ("Give ", Option("cv", least)) if least > 1 else ("Correct or remove that row",)
        raise InputError(
            f"{rows.source}, column {quoted(rows.target_name)}: the class {quoted(classes[counts.argmin()])} has "
            f"{least} row{'s' * (least > 1)}, too few for {folds} folds. ",
            *remedy,
            ".",
        )


def _fit(steps: list[tuple[str, Any]], rows: Rows) -> tuple[Any, Fitted]:
    steps, X = [(name, clone(step)) for name, step in steps], rows
    estimator = steps[-1][1]
    y = None if is_outlier_detector(estimator) else rows.target
    for _, step in steps[:-1]:
        X = step.fit_transform(X, y)
    splitting = {"groups": rows.groups, "time": rows.times} if makes_folds(estimator) else {}
    estimator.fit(X, y, **splitting)
    model = EncodedModel(steps) if len(steps) > 1 else estimator
    return model, Fitted.of(model, Examples(rows, X))


def _out_of_fold(steps: list[tuple[str, Any]], whole: Fitted, rows: Rows, count: int, seed: int) -> Judgement:
    classes = getattr(whole.estimator, "classes_", None)
    parts = []
    with warnings.catch_warnings(action="ignore"):  # the whole fit has said what there is to say
        folds = _folds(rows, count, seed)
        steps = [*steps[:-1], (steps[-1][0], _sharing_time(steps[-1][1], len(folds)))]
        for done, fold in enumerate(folds):
            announce("Scoring on held-out rows", done / len(folds))
            fitted, held_out = _fit(steps, rows.take(fold.train))[1], rows.take(fold.test)
            examples = Examples(held_out, fitted.features(held_out))
            parts.append(Judgement.of("out-of-fold", fitted.estimator, examples, classes))
    return Judgement.joined(parts, rows.take(np.concatenate([fold.test for fold in folds])))


def _folds(rows: Rows, count: int, seed: int) -> list[Fold]:
    enough: float = _ENOUGH_ROWS if rows.times is None else _ENOUGH_IN_TIME
    if is_labelled := rows.target_kind == "label":
        sizes = np.unique(np.asarray(rows.target), return_counts=True)[1]
        enough, count = max(enough, _ENOUGH_OF_A_CLASS * len(rows) / sizes.min()), min(count, int(sizes.max()))
    if rows.groups is not None:
        groups = len(np.unique(rows.groups))
        enough, count = enough * len(rows) / groups, min(count, groups)
    count, weight = max(min(count, len(rows)), 2), np.ones(len(rows))
    folds = split(count, rows, rows.target, weight, rows.groups, classifier=is_labelled, time=rows.times, seed=seed)
    return enough_of(folds, int(enough))


def _set_jobs(estimator: Any, n_jobs: int | None) -> None:
    estimator.set_params(**{name: n_jobs for name in estimator.get_params() if name.endswith("n_jobs")})


def _sharing_time(estimator: Any, folds: int) -> Any:
    """The folds of a search for a subset share one more time limit."""
    limits = {name: value for name, value in estimator.get_params().items() if name.endswith("time_limit") and value}
    return clone(estimator).set_params(**{name: value / folds for name, value in limits.items()})


def _unused(table: Rows, training: Rows, tested: Rows, test: Any) -> tuple[str, ...]:
    if not isinstance(test, float) or not (unused := len(table) - len(training) - len(tested)):
        return ()
    kinds = f"later rows of other values of {quoted(table.group_name)}"
    return (f"The test is on {kinds}, so {unused:,} rows served neither the fit nor the test.",)
