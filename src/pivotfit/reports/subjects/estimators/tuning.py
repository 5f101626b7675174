"""What `LPClassifierCV` searched and found, and the options that fit each of its models again."""

from typing import TYPE_CHECKING, Any

import numpy as np

from pivotfit.errors import Option
from pivotfit.estimators.classes import KernelClassifier
from pivotfit.estimators.classifier_cv import LPClassifierCV
from pivotfit.estimators.sensitivity import best_by_size
from pivotfit.lp.pieces import between
from pivotfit.reports.document import Explanation, Figure, Rerun, Section, Table, Text, records
from pivotfit.reports.shared.cells import inward, number, percent
from pivotfit.reports.shared.figures import FAINT, INK, line_look, new_figure
from pivotfit.reports.subjects.estimators.kernel import single_fit, unit, uses_gamma

if TYPE_CHECKING:
    import matplotlib.figure

_RESULTS = "gamma", "C", "lam_low", "lam_high", "mean_score", "std_error", "centres"
_SEARCH = "max_centres", "select", "scoring"


def is_tuned(model: Any) -> bool:
    """A loaded model has lost the tables of its search."""
    return isinstance(model, LPClassifierCV) and hasattr(model, "searched_")


def scoring_of(model: LPClassifierCV) -> Any:
    return getattr(model, "scoring_", model.scoring) or "accuracy"


def scoring_name(model: LPClassifierCV) -> str:
    scoring = scoring_of(model)
    return scoring.replace("roc_auc", "ROC AUC").replace("_", " ") if isinstance(scoring, str) else "score"


def score_text(model: LPClassifierCV, score: float) -> str:
    return percent(score) if scoring_name(model).endswith("accuracy") else f"{score:.3f}"


def rerun(model: KernelClassifier) -> Rerun:
    """The single fit that gives this model."""
    lam, C = model.prices
    return _rerun_at(model, model.fitted_kernel.gamma, _short_lam(model) if is_tuned(model) else lam, C)


def sections(model: LPClassifierCV) -> list[Section]:
    best, searched, name = _best_of_each_size(model), model.searched_, scoring_name(model)
    sizes = {
        f"{unit(model).capitalize()}s": best["centres"],
        name[0].upper() + name[1:]: [score_text(model, score) for score in best["mean_score"]],
        "Standard error": [score_text(model, error) for error in best["std_error"]],
        "Choice": ["chosen" if chosen else "" for chosen in best["chosen"]],
        "To fit it": best["command"],
    }
    search = {
        "gamma": [each.gamma for each in searched] if uses_gamma(model) else None,
        "C": [each.C for each in searched],
        "Range of lam": [" to ".join(inward(each.lam_low, each.lam_high, 4)) for each in searched],
        "Followed": ["throughout" if each.complete else "in parts" for each in searched],
        "Folds": [each.folds for each in searched],
        "Rows": [each.rows for each in searched],
        "Why it stopped": [each.stopped for each in searched],
    }
    caption = "Each line is the least error at each size. The band spans one standard error above the best."
    figure = Figure(lambda: _error_figure(model), "Cross-validated error against the size of the model", caption)
    flatter = f"These scores come from the {model.n_splits_} folds that chose the model, so they flatter it."
    in_full = Explanation("Values of gamma and C, and bounds of lam, that you give are searched in full.")
    return [
        Section("The best model of each size", [Text(flatter, aside=True), figure, Table(sizes)]),
        Section("What was searched", [Table(search), in_full]),
    ]


def as_json(model: LPClassifierCV) -> dict[str, Any]:
    return {
        "scoring": scoring if isinstance(scoring := scoring_of(model), str) else "custom",
        "score": model.best_score_,
        "std_error": model.cv_results_["std_error"][model.best_index_],
        "best_by_size": records(_best_of_each_size(model)),
        "searched": [each._asdict() for each in model.searched_],
    }


def _rerun_at(model: KernelClassifier, gamma: float, lam: float, C: float) -> Rerun:
    """It keeps the probabilities, and whatever balance or costs tuning has settled."""
    kept = [Option("probability", True)] * (model.calibration_ is not None)
    if model.class_weight == "auto" and getattr(model, "balanced_", False):
        kept.append(Option("class_weight", "auto"))
    asked = model.threshold is not None or model.costs is not None or model.class_weight not in (None, "auto")
    if model.costs_ is not None and np.ptp(model.costs_) and not asked:
        kept.append(Option("costs", dict(zip(model.classes_.tolist(), model.costs_.tolist(), strict=True))))
    return single_fit(model, gamma, lam, C, *kept, without=_SEARCH)


def _short_lam(model: Any) -> float:
    """A λ with few digits that gives the chosen model. Its step of the score may hold other models of its size."""
    low, high = (model.cv_results_[end][model.best_index_] for end in ("lam_low", "lam_high"))
    return between(max(low, model.lam_range_[0]), min(high, model.lam_range_[1]))


def _best_of_each_size(model: LPClassifierCV) -> dict[str, list[Any]]:
    """The entries of `cv_results_` that beat every sparser one, and the chosen entry, each with a λ and a command."""
    results = model.cv_results_
    scores, centres = np.nan_to_num(results["mean_score"], nan=-np.inf), results["centres"]
    best = best_by_size(centres, -scores, -results["lam_low"] / results["lam_high"])
    best = np.append(best[centres[best] != centres[model.best_index_]], model.best_index_)
    best = best[np.argsort(centres[best])]
    columns = {name: results[name][best].tolist() for name in _RESULTS}
    columns["chosen"] = (best == model.best_index_).tolist()
    steps = zip(columns["chosen"], columns["lam_low"], columns["lam_high"], strict=True)
    columns["lam"] = [_short_lam(model) if chosen else between(low, high) for chosen, low, high in steps]
    places = zip(columns["gamma"], columns["lam"], columns["C"], strict=True)
    return columns | {"command": [_rerun_at(model, *place) for place in places]}


def _error_figure(model: LPClassifierCV) -> "matplotlib.figure.Figure":
    """For each γ and C, the least error at each number of centres."""
    results, chosen = model.cv_results_, model.best_index_
    errors, centres = 1 - results["mean_score"], results["centres"]
    figure, (axes,) = new_figure(height=3.8)
    settings = np.c_[results["gamma"], results["C"]]
    for index, (gamma, C) in enumerate(np.unique(settings, axis=0)):
        own = np.flatnonzero((settings == (gamma, C)).all(axis=1) & np.isfinite(errors))
        own = own[np.argsort(errors[own])]
        sizes, first = np.unique(centres[own], return_index=True)
        name = (f"gamma {number(gamma, 3)}, " if uses_gamma(model) else "") + f"C {number(C, 3)}"
        axes.plot(sizes, errors[own[first]], marker=".", ms=4, lw=1.2, label=name, **line_look(index))
    best = np.nanargmin(np.where(centres <= (model.max_centres or np.inf), errors, np.nan))
    axes.axhspan(errors[best], errors[best] + results["std_error"][best], color=FAINT, zorder=0)
    axes.plot(centres[chosen], errors[chosen], "o", ms=11, mfc="none", mec=INK, mew=1.6, label="chosen")
    if centres.max() > 60:
        axes.set_xscale("symlog", linthresh=10)
        axes.set_xticks([t for t in (0, 5, 10, 20, 50, 100, 200, 500, 1000) if t <= centres.max()])
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_xlim(left=-0.5)
    else:
        axes.locator_params("x", integer=True)
    if scoring_name(model).endswith("accuracy"):
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    measure = "Cross-validated error" if scoring_of(model) == "accuracy" else f"1 − {scoring_name(model)}"
    axes.set(xlabel=f"{unit(model).capitalize()}s", ylabel=measure)
    figure.legend(loc="outside right upper", frameon=False, fontsize=9)
    return figure
