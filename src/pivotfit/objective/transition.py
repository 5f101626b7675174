# ruff: noqa
# mypy: ignore-errors
"""TRANSITION: old names, until their callers have moved."""

from types import SimpleNamespace

from pivotfit.objective.diagnostics import resampling
from pivotfit.objective.points import Points
from pivotfit.objective.study import Study
from pivotfit.objective.terms import Terms
from pivotfit.tables.features import read_columns

__all__ = ["study_of", "scorecard_of", "resampled_scorecards", "diagnostics_of", "record_of", "from_record"]

Study.task = property(lambda self: self)
Study.terms = property(lambda self: self.candidates)
Study.settings = property(lambda self: self.learner.settings)
Study.all_weights = property(lambda self: self.weights)
Study.shares = lambda s: dict(zip(s.candidates.metrics, s.candidates.shares(s.weights, s.evidence).tolist()))
Terms.points = lambda self, weights: Points(self, weights).table()


def _normal_quantile(level):
    from scipy.special import ndtri
    from pivotfit.objective.draws import checked_level

    return float(ndtri((1 + checked_level(level)) / 2))


resampling.normal_quantile = _normal_quantile


def study_of(objective):
    return objective.study


def scorecard_of(o):
    return SimpleNamespace(
        terms=o._terms,
        weights=o._weights,
        best_label=o.best_label,
        metrics_in_use=o.metrics_in_use,
        read=lambda table, options: read_columns(table, o.columns_in_use, options),
        score=o.score,
        warn_outside=lambda table: None,
    )


def resampled_scorecards(o, n_jobs=None):
    d = o.draws(n_jobs)
    return [
        SimpleNamespace(
            contributions=lambda k=k: d.contributions(k),
            terms=d.terms,
            weights=d.weights[k],
            score=lambda t, k=k: d.scores(t)[k],
        )
        for k in range(min(len(d), 100) if d else 0)
    ]


def diagnostics_of(o):
    return SimpleNamespace(draws=lambda n_jobs=None: o.draws(n_jobs).weights)


def record_of(o):
    return o.to_record()


def from_record(record):
    from pivotfit.objective.result import Objective

    return Objective.from_record(record)
