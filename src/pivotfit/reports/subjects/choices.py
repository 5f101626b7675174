"""The part of an objective's report that a choice modeller expects."""

import math
from collections.abc import Iterator

from pivotfit.names import quoted
from pivotfit.objective.choices.model import MANY_EXPERTS, ChoiceModel
from pivotfit.objective.choices.popularity import OptionShare, option_shares
from pivotfit.objective.result import Objective
from pivotfit.reports.document import Block, Explanation, Finding, Section, Table, Text
from pivotfit.reports.shared.cells import counted, number, percent

_MOST_ROWS = 30  # on a terminal
_NEARLY_ALL = 0.99


def sections(objective: Objective, tested: bool = True) -> list[Section]:
    """Unless `tested`, nothing is held out."""
    found = [Section("The logit", [*_logit(objective, objective.choices, tested)])] if objective.choices else []
    if shares := _shares(objective):
        found.append(Section("Market shares", [*_market(shares)]))
    return found


def data(objective: Objective, tested: bool = True) -> dict[str, object]:
    found: dict[str, object] = {}
    if model := objective.choices:
        found = {
            "log_likelihood": model.log_likelihood,
            "null_log_likelihood": model.null_log_likelihood,
            "held_out_log_likelihood": _held_out(objective, tested),
            "n_choices": model.n_choices,
            "n_parameters": model.n_parameters,
            "coefficients": {name: own._asdict() for name, own in model.coefficients.items()},
        }
    if shares := _shares(objective):
        found["market_shares"] = {name: own._asdict() for name, own in shares.items()}
    return found


def _shares(objective: Objective) -> dict[str, OptionShare]:
    return option_shares(objective.study) if objective.has_answers else {}


def _held_out(objective: Objective, tested: bool) -> float | None:
    return objective.held_out_log_likelihood if tested and objective.has_answers else None


def _logit(objective: Objective, model: ChoiceModel, tested: bool) -> Iterator[Block]:
    values, errors, robust = zip(*model.coefficients.values(), strict=True)
    yield Explanation(
        "A coefficient is the utility of one unit, or of one level over another. An option's chance is proportional "
        f"to exp(utility). With {MANY_EXPERTS} or more experts, the robust error allows for each one's answers being "
        "alike."
    )
    columns = {
        "Term": list(model.coefficients),
        "Coefficient": values,
        "Standard error": errors,
        "Robust error": robust,
    }
    yield Table(columns, most=_MOST_ROWS, grouped=True)
    if None in errors:
        yield Text("A coefficient with no error is held at 0 by its direction, or cannot be told from others.", True)
    fits = {
        "Equal chances": model.null_log_likelihood,
        "The fit": model.log_likelihood,
        "The fit, on choices it did not see": _held_out(objective, tested),
    }
    known = {name: total for name, total in fits.items() if total is not None}
    yield Table(
        {
            "Model": list(known),
            "Log-likelihood": [f"{total:,.1f}" for total in known.values()],
            "For each choice": [f"{total / model.n_choices:.3f}" for total in known.values()],
        }
    )
    deviance, k = -2 * model.log_likelihood, model.n_parameters
    yield Text(
        f"{counted(model.n_choices, 'choice')} and {counted(k, 'parameter')}. McFadden's R² is "
        f"{1 - model.log_likelihood / model.null_log_likelihood:.3f}, AIC {number(deviance + 2 * k, 5)} and BIC "
        f"{number(deviance + k * math.log(model.n_choices), 5)}.",
        aside=True,
    )


def _market(shares: dict[str, OptionShare]) -> Iterator[Block]:
    chosen, predicted, best = ([percent(share) for share in own] for own in zip(*shares.values(), strict=True))
    yield Explanation("The share of the questions in which each option was chosen, and in which it has the best score.")
    columns = {"Option": list(shares), "Chosen": chosen, "Predicted": predicted if any(predicted) else None}
    yield Table(columns | {"Scores best": best}, most=_MOST_ROWS)
    for name, own in shares.items():
        if own.scores_best >= _NEARLY_ALL > own.chosen:
            text = f"{quoted(name)} scores best in {percent(own.scores_best)} of the questions, so the objective "
            yield Finding(f"{text}hardly tells who chooses another option.", warning=True, topic="Prediction")
