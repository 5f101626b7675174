"""Camps together with the answers that they came from, and what those say of the split. Saved camps have none."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pivotfit.arrays import Bools, Floats, Ints
from pivotfit.errors import InputError
from pivotfit.objective.camps.mixture import Mixture
from pivotfit.objective.diagnostics.resampling import FOLDS
from pivotfit.objective.fit import hits
from pivotfit.objective.study import Study
from pivotfit.progress import announce, listening
from pivotfit.standard_error import standard_error

SURE = 0.9  # a chance of membership

_TASK = "Testing the camps on held-out answers"


class HeldOut(NamedTuple):
    """The share of unseen decisive answers that are predicted rightly."""

    camps: float  # by the objective of each expert's camp, found without those answers
    one_objective: float
    standard_error: float  # of the difference

    @property
    def camps_help(self) -> bool:
        return self.camps - self.one_objective > 2 * self.standard_error


@dataclass(frozen=True, eq=False)
class CampStudy:
    panel: Study
    names: tuple[str, ...]
    camp_of: Ints  # (experts,)
    certainty: Floats  # (experts,)
    by: str | None  # the column that named the camps, unless they were found
    is_supported: bool  # False where camps were forced on answers that one objective explains as well

    @property
    def is_clear(self) -> bool:
        """Whether most experts are surely placed. Else sorting them by their answers exaggerates the differences."""
        return self.is_supported and bool(np.median(self.certainty) >= SURE)

    @cached_property
    def held_out(self) -> HeldOut | None:
        """By cross-validation within each expert's answers; None where they are too few for it."""
        panel, evidence, rng = self.panel, self.panel.evidence, np.random.default_rng(self.panel.random_state)
        order = np.lexsort((rng.random(panel.n_answers), evidence.expert[evidence.starts[:-1]]))
        fold_of = (np.argsort(order) % FOLDS)[evidence.question]
        by_camp, pooled = np.zeros((2, len(evidence)))
        try:
            for fold in range(FOLDS):
                announce(_TASK, fold / FOLDS)
                test, train = fold_of == fold, evidence.take(fold_of != fold)
                by_camp[test] = pooled[test] = self._differences(~test)[test]
                camp_of = self.camp_of if self.by else Mixture.of(train).fit(len(self.names), rng).camp_of
                for camp in np.unique(camp_of):
                    own = camp_of[evidence.expert] == camp
                    with suppress(InputError):  # a camp with too little left to learn from keeps the panel's objective
                        by_camp[own & test] = self._differences(own & ~test)[own & test]
        except InputError:
            return None
        finally:
            announce(_TASK, 1.0)
        with_camps, without = hits(by_camp, evidence), hits(pooled, evidence)
        return HeldOut(float(with_camps.mean()), float(without.mean()), float(standard_error(with_camps - without)))

    def _differences(self, train: Bools) -> Floats:
        """The score difference of every pair, by an objective whose form and weights come from these rows alone."""
        panel, answers = self.panel, self.panel.comparisons
        if not answers.grade[train].any():
            raise InputError("These rows hold no decisive answer.")
        if panel.options.max_terms == "auto":
            panel = replace(panel, options=replace(panel.options, max_terms=panel.chosen_size))
        with listening(None):
            part = panel.take(train).with_form_found()
            scores = part.candidates.scores(part.items, part.refit(part.evidence))
        return np.asarray(scores[answers.left] - scores[answers.right])
