"""What `PrototypeClassifier` and `PrototypeRegressor` share: a raw table in, and learned centres out."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from pivotfit import checks
from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError, Option
from pivotfit.estimators.encoding import TableEncoder
from pivotfit.estimators.programs.formulation import CertifiedModel
from pivotfit.estimators.programs.sample import sample_weights
from pivotfit.estimators.prototype.bumps import Bumps, rounded
from pivotfit.estimators.prototype.descent import Expansion
from pivotfit.estimators.prototype.losses import Loss
from pivotfit.estimators.prototype.optimum import Optimum
from pivotfit.estimators.prototype.rules import Coverage, Outcome, Rule, centres, described
from pivotfit.estimators.prototype.search import SIZES, Mover, Search, Size
from pivotfit.estimators.prototype.training import Split, Training, distinct
from pivotfit.estimators.saving import Saveable
from pivotfit.estimators.seen import Sketch
from pivotfit.estimators.tuning.folds import RoutesGroups
from pivotfit.storage.prototypes import BumpsRecord, CoverageRecord, PrototypeRecord, TrialRecord
from pivotfit.tables.features import Rows

_MOST_LEVELS = 10  # a category with more gets target means, which cost a centre one condition and not dozens
_SKETCHED_ROWS = 200_000  # on more, a score on the training rows is as good as one on new rows
_MERGED_ROWS = 100_000  # a larger table's copies are merged for the program only if it has many


@dataclass(frozen=True)
class Given:
    """The checked arguments of a fit."""

    encoder: TableEncoder
    rows: Rows
    encoded: Floats  # with each target mean taken from other rows, or a row would vouch for itself
    y: Any  # class codes or numbers
    weight: Floats
    split: Split

    def merged(self, data: Training) -> tuple[Ints | slice, Floats]:
        """The program's rows, and their weights."""
        if len(self.y) > _MERGED_ROWS and data.counts is None and self.weight.all():
            return slice(None), self.weight
        rows = np.flatnonzero(self.weight)
        sample = distinct(self.encoded[rows], self.y[rows], self.weight[rows])[0]
        return rows[sample.rows], sample.weight


class PrototypeModel(RoutesGroups, Saveable, TransformerMixin, BaseEstimator):
    max_centres: int | None
    max_columns: int | None
    random_state: int | np.random.RandomState | None
    n_jobs: int | None
    bumps_: Bumps
    encoder_: TableEncoder
    coef_: Floats
    intercept_: Any
    lam_: float
    _coverage: Coverage
    _recorded: tuple[str, ...] = ("bumps_", "encoder_", "coef_", "intercept_", "cv_results_")

    def transform(self, X: Any) -> Floats:
        """How near each row is to each centre, from 0 to 1: the columns of the linear program, (rows, centres)."""
        bumps, encoded = self._encoded(X)
        return bumps.values(encoded).T

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of the columns of `transform`."""
        check_is_fitted(self, "bumps_")
        return np.array([f"centre {number + 1}" for number in range(len(self.bumps_))], dtype=object)

    @property
    def columns_(self) -> list[str]:
        """The raw columns that the model reads. An array's are called x0, x1 and so on."""
        return [column.name for column in self.encoder_.encoding_]

    @property
    def centres_(self) -> pl.DataFrame:
        """A row for each centre, in the table's units and words. A cell is empty where the centre ignores a column."""
        return centres(self.bumps_, self.encoder_)

    def rules(self, X: Any = None, y: Any = None) -> list[Rule]:
        """Each centre as a soft rule, the strongest first. Print one to read it.

        Args:
            X: Rows in which to find each centre's nearest real row. The model keeps no training row.
            y: Their targets. With them, the rules are counted on these rows and not on the training rows.
        """
        check_is_fitted(self, "bumps_")
        coverage, nearest = self._coverage, None
        if X is not None:
            table = self.encoder_.read(X)
            phi = self.bumps_.values(self.encoder_.transform(table))
            nearest = table.take(phi.argmax(axis=1))
            if y is not None:
                coverage = self._covered(phi, self._targets(y, len(table)), np.ones(len(table)), coverage.peaks)
        return described(self.bumps_, self.encoder_, coverage, self._outcomes(), nearest)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def _targets(self, y: Any, rows: int) -> Any:
        """`y` as the fitted model counts it."""
        raise NotImplementedError

    def _covered(self, phi: Floats, y: Any, weight: Floats, peaks: Floats, order: Ints | None = None) -> Coverage:
        raise NotImplementedError

    def _outcomes(self) -> list[Outcome]:
        raise NotImplementedError

    def _encoded(self, X: Any) -> tuple[Bumps, Floats]:
        """The features, and φ on them. An array of plain numbers is read where it lies."""
        check_is_fitted(self, "bumps_")
        is_array = type(X) is np.ndarray and X.dtype == np.float64 and X.size and X.shape[1:] == (self.n_features_in_,)
        is_plain = not any(own.levels or own.parts or own.marks_gaps for own in self.encoder_.encoding_)
        if is_array and is_plain and np.isfinite(X.sum()):
            return replace(self.bumps_, features=self.encoder_.owners_[self.bumps_.features]), X
        return self.bumps_, self.encoder_.transform(X)

    def _given(self, X: Any, y: Any, kind: Literal["label", "number"], weight: Any, groups: Any, time: Any) -> Given:
        if isinstance(X, Rows):
            groups, time = X.groups if groups is None else groups, X.times if time is None else time
        if self.random_state is None or isinstance(self.random_state, np.random.RandomState):
            seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        else:
            seed = checks.whole("random_state", self.random_state, 0)
        encoder = TableEncoder(scale=False, reference=False, max_levels=_MOST_LEVELS, mark_gaps=True, target=kind)
        encoded = encoder.fit_transform(X, y, groups)
        if len(encoded) != len(y):
            raise InputError(f"X has {len(encoded):,} rows and y has {len(y):,} values. Give one value for each row.")
        self.n_features_in_ = encoder.n_features_in_
        self.__dict__.pop("feature_names_in_", None)
        if hasattr(encoder, "feature_names_in_"):
            self.feature_names_in_ = encoder.feature_names_in_
        split = Split(self.cv, groups, time, seed)
        return Given(encoder, encoder.read(X), encoded, y, sample_weights(weight, len(y)), split)

    def _search(self, given: Given, data: Training, loss: Loss) -> tuple[Search, Expansion, Bumps]:
        """The search, its model, and that model's φ on all the encoder's features."""
        limits = Size(
            SIZES[-1] if self.max_centres is None else checks.whole("max_centres", self.max_centres, 1),
            self.n_features_in_ if self.max_columns is None else checks.whole("max_columns", self.max_columns, 1),
        )
        mover = Mover(data, loss, given.encoder.owners_[data.axes.features], given.split.seed)
        search = Search(mover, limits, self.n_jobs)
        model = search.run()
        mean, spread = data.mean[model.features], data.spread[model.features]
        axes = data.axes.take(model.features).parts()
        centres, widths = mean + spread * model.parameters.centres, model.widths / spread**2
        return search, model, Bumps(*axes, rounded(centres * (widths > 0)), rounded(widths))

    def _hold_search(self, search: Search, scores: list[float], losses: list[float]) -> None:
        self.cv_results_ = {
            "centres": np.array([trial.size.centres for trial in search.trials]),
            "columns": np.array([trial.size.columns for trial in search.trials]),
            "loss": np.array(losses),
            "score": np.array(scores),
        }
        self.best_index_ = next(place for place, trial in enumerate(search.trials) if trial is search.chosen)

    def _hold(self, given: Given, bumps: Bumps, optima: list[Optimum], phi: Floats) -> tuple[Ints, Floats]:
        """Keep the centres that the programs use, and the columns that they read. Gives their order and peaks."""
        coefficients, peaks = np.array([optimum.coefficients for optimum in optima]), phi.max(axis=1, initial=0.0)
        strengths = np.abs(coefficients).sum(axis=0) * phi[:, :: len(phi.T) // 20_000 + 1].std(axis=1)
        order = np.argsort(-strengths, kind="stable")
        order = order[coefficients[:, order].any(axis=0)]
        bumps, owners = bumps.only(order), given.encoder.owners_
        read = np.isin(owners, owners[bumps.features])
        self.encoder_ = given.encoder.only({given.encoder.names_[owner] for owner in owners[read]})
        self.bumps_ = replace(bumps, features=(read.cumsum() - 1)[bumps.features])
        self.coef_, self.intercept_ = coefficients[:, order], np.array([optimum.intercept for optimum in optima])
        is_small = len(given.y) <= _SKETCHED_ROWS
        self._seen = Sketch.of(self.encoder_.read(given.rows).values) if is_small else None
        self.objective_ = sum(optimum.objective for optimum in optima)
        return order, peaks[order]

    def _path_rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[Floats, Any, Floats]:
        """φ, the targets and the weights."""
        bumps, encoded = self._encoded(X)
        phi = bumps.values(encoded).T
        if not len(bumps):
            raise InputError("The model has no centres, so it has no path over ", Option("lam"), ".")
        return phi, self._targets(y, len(phi)), sample_weights(sample_weight, len(phi))

    def _coefficients(self, fit: CertifiedModel) -> Floats:
        coefficients = np.zeros(len(self.bumps_))
        coefficients[fit.model.support] = fit.model.coefficients[0]
        return coefficients

    def _fields(self) -> dict[str, Any]:
        """Of `PrototypeRecord`."""
        trials = zip(*(column.tolist() for column in self.cv_results_.values()), strict=True)
        return {
            "encoder": self.encoder_.record(),
            "bumps": BumpsRecord(**{name: part.tolist() for name, part in asdict(self.bumps_).items()}),
            "coefficients": np.atleast_2d(self.coef_).tolist(),
            "intercepts": np.atleast_1d(self.intercept_).tolist(),
            "coverage": CoverageRecord(**{name: part.tolist() for name, part in self._coverage._asdict().items()}),
            "trials": [TrialRecord(**dict(zip(self.cv_results_, trial, strict=True))) for trial in trials],
        }

    def _restore(self, record: PrototypeRecord) -> None:
        parts: dict[str, Any] = {name: np.array(part) for name, part in record.bumps}
        shape = len(record.bumps.centres), len(record.bumps.features)
        parts |= {name: parts[name].reshape(shape) for name in ("centres", "widths")}
        self.bumps_ = Bumps(**parts | {"features": parts["features"].astype(np.int64)})
        self.encoder_ = TableEncoder.restored(record.encoder)
        self.coef_, self.intercept_ = np.array(record.coefficients), np.array(record.intercepts)
        self._coverage = Coverage(**{name: np.array(part) for name, part in record.coverage})
        fields = TrialRecord.model_fields
        self.cv_results_ = {name: np.array([getattr(trial, name) for trial in record.trials]) for name in fields}
