"""What tuning searched and what it found, for the terminal and for the classifier's report."""

from typing import Any

import numpy as np
from markupsafe import Markup

from pivotfit.estimators.classifier_cv import LPClassifierCV
from pivotfit.reports.kernel.model import Table, as_table, best_by_size, single_fit, unit, uses_gamma
from pivotfit.reports.shared.cells import between, inward, number, percent
from pivotfit.reports.shared.figures import FAINT, INK, image, line_look, new_figure

_RESULTS = "gamma", "C", "lam_low", "lam_high", "mean_score", "std_error", "centres"


def scoring_name(model: LPClassifierCV) -> str:
    return str(model.scoring).replace("_", " ")


def score_text(model: LPClassifierCV, score: float) -> str:
    return percent(score) if model.scoring.endswith("accuracy") else f"{score:.3f}"


def validation(model: LPClassifierCV) -> str:
    score, error = (
        score_text(model, model.cv_results_[name][model.best_index_]) for name in ("mean_score", "std_error")
    )
    return f"Its {scoring_name(model)} over {model.n_splits_} folds is {score} ± {error}."


def short_lam(model: LPClassifierCV) -> float:
    """A λ with few digits that gives the chosen model. Its step of the score may hold other models of its size."""
    low, high = (model.cv_results_[end][model.best_index_] for end in ("lam_low", "lam_high"))
    return between(max(low, model.lam_range_[0]), min(high, model.lam_range_[1]))


def best_of_each_size(model: LPClassifierCV, command: str) -> dict[str, list[Any]]:
    """The entries of `cv_results_` that beat every sparser one, and the chosen entry, each with a λ and a command."""
    results = model.cv_results_
    scores, centres = np.nan_to_num(results["mean_score"], nan=-np.inf), results["centres"]
    best = best_by_size(centres, -scores, -results["lam_low"] / results["lam_high"])
    best = np.append(best[centres[best] != centres[model.best_index_]], model.best_index_)
    best = best[np.argsort(centres[best])]
    columns = {name: results[name][best].tolist() for name in _RESULTS} | {
        "chosen": (best == model.best_index_).tolist()
    }
    steps = zip(columns["chosen"], columns["lam_low"], columns["lam_high"], strict=True)
    columns["lam"] = [short_lam(model) if chosen else between(low, high) for chosen, low, high in steps]
    places = zip(columns["gamma"], columns["lam"], columns["C"], strict=True)
    return columns | {"command": [single_fit(command, model, *place) for place in places]}


def size_table(model: LPClassifierCV, command: str, *, ranges: bool) -> Table:
    """Each row ends in its command."""
    best = best_of_each_size(model, command)
    steps = (" to ".join(inward(*ends, 4)) for ends in zip(best["lam_low"], best["lam_high"], strict=True))
    return as_table(
        {
            f"{unit(model).capitalize()}s": best["centres"],
            scoring_name(model).capitalize(): [score_text(model, score) for score in best["mean_score"]],
            "Standard error": [score_text(model, error) for error in best["std_error"]],
            **({"Range of lam": steps} if ranges else {}),
            "": ["chosen" if chosen else "" for chosen in best["chosen"]],
            "Command": best["command"],
        }
    )


def search_table(model: LPClassifierCV) -> Table:
    searched = model.searched_
    return as_table(
        {
            **({"gamma": [each.gamma for each in searched]} if uses_gamma(model) else {}),
            "C": [each.C for each in searched],
            "Range of lam": [f"{number(each.lam_low)} to {number(each.lam_high)}" for each in searched],
            "Followed": ["throughout" if each.complete else "in parts" for each in searched],
            "Folds": [each.folds for each in searched],
            "Rows": [each.rows for each in searched],
            "Why it stopped": [each.stopped for each in searched],
        }
    )


def error_figure(model: LPClassifierCV) -> Markup:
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
    if model.scoring.endswith("accuracy"):
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    measure = "Cross-validated error" if model.scoring == "accuracy" else f"1 − {model.scoring}"
    axes.set(xlabel=f"{unit(model).capitalize()}s", ylabel=measure)
    figure.legend(loc="outside right upper", frameon=False, fontsize=9)
    return image(figure, "Cross-validated error against the size of the model")
