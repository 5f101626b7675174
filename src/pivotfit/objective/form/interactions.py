"""The terms for criteria that interact: those that the user declares, or those for which the evidence is clear."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations

import numpy as np
from scipy.special import chdtri

from pivotfit.arrays import Floats
from pivotfit.errors import InputError, Option
from pivotfit.names import quoted
from pivotfit.objective.form.rivals import Baseline, Rival, ends_of, interactions_of, steps_of
from pivotfit.objective.likelihood.laplace import Extension, Mode
from pivotfit.objective.terms import Condition, Term, Terms
from pivotfit.tables.answers.option_items import OPTION
from pivotfit.tables.columns import Column
from pivotfit.tables.items import Items

# By Bonferroni's bound, the chance of inventing an interaction is under this. Rivals overlap, so it is far less.
_FALSE_ALARM = 0.001

# In a large panel, every small departure is beyond luck. One that is kept explains this share of what was unexplained.
_LEAST_EXPLAINED = 0.05

_MOST_STEPS = 4

# One Newton step ranks the rivals. So many are then fitted, if it promises this share of the gain that they need.
_FITTED, _PROMISING = 6, 0.3


@dataclass(frozen=True)
class _Trial:
    term: Term | None
    mode: Mode


def found_interactions(baseline: Baseline) -> list[Term]:
    """Stepwise. A bend or a product that explains the answers better is allowed for, so that none is taken for one."""
    found, rivals = [], [rival for rival in baseline.rivals() if not _is_by_option(rival, baseline.items)]
    for _ in range(_MOST_STEPS):
        if not any(rival.term for rival in rivals):
            break
        mode, blocks = baseline.mode, [baseline.differences(rival.values)[0] for rival in rivals]
        steps = mode.extensions(blocks)
        needed = chdtri([block.shape[1] for block in blocks], _FALSE_ALARM / len(rivals)) / 2
        promised = np.array([step.gain for step in steps])
        best = [k for k in np.argsort(needed - promised)[:_FITTED] if promised[k] > _PROMISING * needed[k]]
        trials = {k: _trial(baseline, rivals[k], blocks[k], steps[k]) for k in best}
        if not trials:
            break
        k = min(trials, key=lambda k: trials[k].mode.cost + needed[k])
        if mode.cost - trials[k].mode.cost < max(needed[k], _LEAST_EXPLAINED * mode.cost):
            break
        if term := trials[k].term:
            found.append(term)
        baseline = replace(baseline, mode=trials[k].mode)
        del rivals[k]
    return found


def declared_interactions(baseline: Baseline, one: Column, other: Column) -> list[Term]:
    """With a category, a term of either sign for each level but the first. Otherwise the one term that fits best."""
    terms = baseline.terms
    for metric, gate in (one, other), (other, one):
        if gate.kind == "category":
            origin, conditions = ends_of(terms, metric)[0], (Condition(gate, (level,)) for level in gate.levels[1:])
            return [Term(metric.name, steps_of(metric), False, when, origin, either_sign=True) for when in conditions]
    options = [term for pair in permutations((one, other)) for term in interactions_of(terms, *pair)]
    if not options:
        raise InputError(
            f"{quoted(one.name)} and {quoted(other.name)} are both numbers, and a score that multiplies them is not "
            "linear. Give one of them ",
            Option("levels"),
            ", or add their product to the table as a column.",
        )
    rivals = [Rival(partial(term.values, baseline.items), "", term) for term in options]
    blocks = [baseline.differences(rival.values)[0] for rival in rivals]
    trials = map(partial(_trial, baseline), rivals, blocks, baseline.mode.extensions(blocks))
    best = min(trials, key=lambda trial: trial.mode.cost + len(trial.mode.weights))  # Akaike's criterion
    return [best.term] if best.term else []


def with_interactions(terms: Terms, found: Sequence[Term]) -> Terms:
    new = {term.name: term for term in found if term.name not in terms.metrics}
    return replace(terms, terms=(*terms.terms, *new.values()))


def _is_by_option(rival: Rival, items: Items) -> bool:
    """A weight for each of a study's named options would leave no one price for a metric, so it must be declared."""
    return bool(items.made_up and rival.term and rival.term.when and rival.term.when.column.name == OPTION)


def _trial(baseline: Baseline, rival: Rival, block: Floats, step: Extension) -> _Trial:
    """An interaction's weights have one sign. If that is negative, the metric counts for more at the other levels."""
    term = rival.term
    if term is None or step.weights.sum() >= 0:
        return _Trial(term, baseline.mode.with_columns(block, signed=term is not None))
    return _Trial(_at_the_other_levels(baseline.terms, term), baseline.mode.with_columns(-block, signed=True))


def _at_the_other_levels(terms: Terms, term: Term) -> Term:
    """At the worse levels of an order it counts down from the metric's best, so that no better level scores less."""
    assert term.when
    gate, metric = term.when.column, terms.column(term.metric)
    when = Condition(gate, tuple(level for level in gate.levels if level not in term.when.levels))
    return replace(term, when=when, origin=ends_of(terms, metric)[not term.is_cost])
