"""`TableEncoder`: from a table as it comes to an estimator's matrix."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_array, check_is_fitted

from pivotfit import checks
from pivotfit.arrays import Floats, Ints
from pivotfit.errors import InputError, Option
from pivotfit.estimators.column_encoding import FOLDS, Coder, Policy, described, filling
from pivotfit.estimators.unnamed import from_array, has_names
from pivotfit.names import folded, listed, quoted, shortened
from pivotfit.storage.encoding import EncodedColumn, EncoderRecord, Feature, Scaling
from pivotfit.tables.columns import Column
from pivotfit.tables.dataset import Dataset
from pivotfit.tables.features import DateColumn, Rows, read_columns, read_features
from pivotfit.tables.formats.frames import typed_levels
from pivotfit.tables.options import DEFAULTS, DateOrder, ReadOptions
from pivotfit.tables.sources import open_table
from pivotfit.tables.table import Table, warn

MAX_CELLS = 2**27  # of the matrix: 1 GiB
_INDICATOR_CELLS = 2**25  # past this, a large table's widest categories get target means
_KERNEL_LEVELS, _LINEAR_LEVELS = 20, 100  # each indicator adds noise to a distance, but little to a regression
_CLASSES = 20  # whole numbers with more values than this are a quantity
_NORMAL_QUARTILES = 1.349  # standard deviations lie between them
_MEANS = 10  # of the largest classes, at most
_LEAST_SPREAD = 0.3  # of the target's: means that differ by less are not scaled up to 1, since they are mostly noise


class TableEncoder(TransformerMixin, BaseEstimator):
    """Turns a raw table into a matrix of numbers, as the commands do.

    It takes a file, a frame or `Rows`, whose columns it finds by name, or an array, whose columns it takes in order.
    Columns that only name or count the rows are left out.

    - A number is standardised, and a gap in it gets the median. Ordered levels count from 0, and yes is 1;
      there a gap or a new word gets the average.
    - A category gives a 0/1 feature for each level. Rare levels are pooled, a gap is a level of its own, and a word
      that the fit never saw counts as the average level.
    - A category of many levels gives each level's mean of the target. `fit_transform` takes each row's mean from other
      rows, so use it, or a pipeline, for the training rows.
    - A date gives its year, and its month, weekday and hour where those repeat.

    Args:
        levels: For a column, its levels from the lowest, or "unordered" for numbers that are codes.
        ignore: Columns to leave out.
        scale: Whether to standardise the features that are not 0/1. "robust" goes by the median and the quartiles,
            so that one huge error does not hide the others from a detector.
        centre: Whether standardising takes off the mean.
        reference: Whether each category's most frequent level goes without a feature, as a linear regression needs.
            "auto" means yes if `y` is a quantity.
        max_levels: A category with more levels gets target means. By default 20, or 100 with `reference`.
        mark_gaps: Whether a number with gaps gets a second feature that marks them.
        target: Whether `y` holds a "label" or a "number". "auto" takes fractions or over 20 values for numbers.
        date_order: "dmy" or "mdy", for dates that do not show whether the day comes first.

    Attributes:
        names_: The raw columns, in order.
        features_: For each feature, its `name`, its raw `column` and its `kind`.
        owners_: For each feature, the position of its raw column in `names_`.
        mean_, scale_: The features are `(unscaled(X) - mean_) / scale_`.
    """

    unread_: frozenset[str] = frozenset()  # columns that are skipped, since the model gives them no weight

    def __init__(
        self,
        *,
        levels: Mapping[str, Sequence[object]] | None = None,
        ignore: Sequence[str] = (),
        scale: bool | Literal["robust"] = True,
        centre: bool = True,
        reference: bool | Literal["auto"] = "auto",
        max_levels: int | None = None,
        mark_gaps: bool = False,
        target: Literal["auto", "label", "number"] = "auto",
        date_order: DateOrder | None = None,
    ) -> None:
        self.levels = levels
        self.ignore = ignore
        self.scale = scale
        self.centre = centre
        self.reference = reference
        self.max_levels = max_levels
        self.mark_gaps = mark_gaps
        self.target = target
        self.date_order = date_order

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's encoding. Without `y`, as for a detector, a new word counts as a rare one."""
        self._fit(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None, groups: Any = None) -> Floats:
        """The training rows' features. No row's target mean comes from its own target, or from its group's."""
        rows, targets = self._fit(X, y)
        held_out = None
        if targets is not None and any(part.means for own in self.encoding_ for part in own.parts or [own]):
            groups = rows.groups if groups is None else groups
            units = np.arange(len(rows)) if groups is None else np.unique(groups, return_inverse=True)[1]
            held_out = targets, np.random.default_rng(0).permutation(units.max() + 1)[units] % FOLDS
        return self._scaled(self._encoded(self.read(rows), held_out))

    def transform(self, X: Any) -> Floats:
        """(rows, features)"""
        return self._scaled(self.unscaled(X))

    def unscaled(self, X: Any) -> Floats:
        """The features in the table's own units."""
        return self._encoded(self.read(X))

    def read(self, X: Any, options: ReadOptions = DEFAULTS) -> Rows:
        """The columns that this encoder needs, checked but not yet encoded. Any part of them can be transformed."""
        check_is_fitted(self, "encoding_")
        by_name = hasattr(self, "feature_names_in_")
        if isinstance(X, Dataset | Table) or (has_names(X, self.names_) and (by_name or not hasattr(X, "shape"))):
            table = X if isinstance(X, Dataset) else open_table(X, "data", options, every_row=True)
        else:
            table = from_array(X, self.names_, as_text=any(each.levels or each.parts for each in self.encoding_))
        unread = self.unread_ | {*self.names_} - {column.name for column in self.columns_}
        rows = read_columns(table, self.columns_, options, lenient=True, unread=unread)
        for column, values in zip(self.encoding_, rows.values.T, strict=True):
            if not (column.takes_gaps or column.name in self.unread_) and (gaps := np.isnan(values)).any():
                where = f"{rows.source}, row {rows.rows[gaps.argmax()]}, column {quoted(column.name)}"
                raise InputError(f"{where}: the value is missing, and this model fills no gaps. Fill it in.")
        return rows

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """A column's name, or "island=Dream" for a level of a category."""
        return np.array([feature.name for feature in self.features_], dtype=object)

    @property
    def features_(self) -> list[Feature]:
        return [feature for column in self.encoding_ for feature in column.features()]

    @property
    def owners_(self) -> Ints:
        places = {name: place for place, name in enumerate(self.names_)}
        return np.array([places[each.name] for each in self.encoding_ for _ in range(each.width)], dtype=np.int64)

    def only(self, names: Collection[str]) -> Self:
        """A copy that reads and encodes just these raw columns. An array must still have them all."""
        narrowed, kept = copy(self), np.array([self.names_[owner] in names for owner in self.owners_], dtype=bool)
        narrowed._hold([column for column in self.encoding_ if column.name in names])
        narrowed.mean_, narrowed.scale_ = self.mean_[kept], self.scale_[kept]
        return narrowed

    def notes(self, X: Any) -> tuple[str, ...]:
        """Sentences that say how the words and dates were encoded, and which gaps of `X` are filled."""
        return (*filter(None, map(described, self.encoding_)), *self.filled_gaps(X))

    def filled_gaps(self, X: Any) -> tuple[str, ...]:
        """A sentence that says which gaps of `X` are filled, and with what, if there are any."""
        fills = [
            f"{count:,} in {shortened(column.name, 30)} with {filling(column)}"
            for column, count in zip(self.encoding_, np.isnan(self.read(X).values).sum(axis=0), strict=True)
            if count and not column.knows_gaps and column.name not in self.unread_
        ]
        return (f"Filled gaps from the training rows: {listed(fills)}.",) if fills else ()

    def record(self) -> EncoderRecord:
        """The fitted encoder as a model file holds it."""
        scaling = Scaling(mean=self.mean_.tolist(), scale=self.scale_.tolist()) if self.scale else None
        named = hasattr(self, "feature_names_in_")
        return EncoderRecord(columns=list(self.names_), named=named, encoding=self.encoding_, scaling=scaling)

    @classmethod
    def restored(cls, record: EncoderRecord) -> Self:
        """The fitted encoder of a model file, with options that fit it again in the same way."""
        scaling, words = record.scaling, [column for column in record.encoding if column.column().in_words]
        encoder = cls(
            levels={own.name: own.levels if own.kind == "ordered" else "unordered" for own in words} or None,
            scale=scaling is not None,
            centre=scaling is None or any(scaling.mean),
            reference=any(len(own.indicators) > 1 and own.fill not in own.indicators for own in words),
            mark_gaps=any(column.marks_gaps for column in record.encoding),
        )
        encoder._name(record.columns, record.named)
        encoder._hold(record.encoding)
        encoder._listed = tuple(record.columns) if record.named else ()
        if scaling:
            encoder.mean_, encoder.scale_ = np.array(scaling.mean), np.array(scaling.scale)
        return encoder

    _listed: tuple[str, ...] = ()  # the only columns to fit: a loaded model is given tables that hold its target too

    def __sklearn_clone__(self) -> Self:
        twin: Self = super().__sklearn_clone__()
        if self._listed:
            twin._listed = self._listed
        return twin

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "encoding_" in state and "names_" not in state:  # a pickle of release 4eaf981
            encoding = [EncodedColumn(**vars(column)) for column in state["encoding_"]]
            scaling = Scaling(mean=state["mean_"].tolist(), scale=state["scale_"].tolist()) if state["scale"] else None
            names = [column.name for column in encoding]
            record = EncoderRecord(columns=names, named=True, encoding=encoding, scaling=scaling)
            state = dict(vars(self.restored(record)))
        super().__setstate__(state)
        if "encoding_" in state:
            self._coders = [Coder(column) for column in self.encoding_]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_coders"}

    def _fit(self, X: Any, y: Any) -> tuple[Rows, Floats | None]:
        checks.choice("scale", self.scale, (True, False, "robust"))
        checks.choice("target", self.target, ("auto", "label", "number"))
        checks.choice("reference", self.reference, ("auto", True, False))
        named = has_names(X)
        rows = X if named else from_array(X, None, as_text=bool(self.levels or self.ignore))
        if not isinstance(rows, Rows):
            levels = typed_levels(X) | dict(self.levels or {})
            options = ReadOptions(columns=self._listed, ignore=self.ignore, levels=levels, date_order=self.date_order)
            table = open_table(rows, "data", options, every_row=True)
            rows = read_features(table, options if named else replace(options, columns=_names(table)), kind="none")
            if rows.group_name and folded(rows.group_name) not in map(folded, [*rows.names, *options.ignore]):
                doubt = f"Left out {quoted(rows.group_name)}, whose ids repeat. Give them to the fit as groups, or say "
                warn(doubt, Option("levels", {rows.group_name: "unordered"}), " if they are a category.")
        elif self.levels or self.ignore:
            rows = read_columns(rows, [own for own in rows.columns if folded(own.name) not in map(folded, self.ignore)])
        kind = rows.target_kind if self.target == "auto" and rows.target_kind != "none" else self.target
        targets, is_number = _targets(y, len(rows), kind) if any(map(_has_levels, rows.columns)) else (None, False)
        reference = is_number if self.reference == "auto" else bool(self.reference)
        policy = Policy(targets, self._most_levels(rows, reference), reference, self.centre, self.mark_gaps)
        self._name(rows.names, named)
        self._hold([policy.learn(*each) for each in zip(rows.columns, rows.values.T, strict=True)])
        self._check_size(len(rows), "Use a sample of the rows, or fewer columns.")
        if self.scale:
            self._fit_scaling(self.read(rows), targets)
        return rows, targets

    def _most_levels(self, rows: Rows, reference: bool) -> int:
        if self.max_levels is not None:
            return checks.whole("max_levels", self.max_levels, 2)
        sizes = np.array([len(column.levels) for column in rows.columns if column.kind == "category"])
        most = _LINEAR_LEVELS if reference else _KERNEL_LEVELS
        while most > _KERNEL_LEVELS and len(rows) * sizes[sizes <= most].sum() > _INDICATOR_CELLS:
            most -= 1
        return most

    def _fit_scaling(self, rows: Rows, targets: Floats | None) -> None:
        """0/1 features are not scaled: a rare level would otherwise lie far from every other row."""
        start = 0
        for coder, values in zip(self._coders, rows.values.T, strict=True):
            own, start = slice(start, start + coder.column.width), start + coder.column.width
            kinds = np.array([feature.kind for feature in coder.column.features()])
            if (plain := np.isin(kinds, ["indicator", "gap"])).all():
                continue
            scaler = StandardScaler().fit(features := coder(values))
            middle, spread = scaler.mean_, scaler.scale_
            if self.scale == "robust":
                low, middle, high = np.quantile(features, [0.25, 0.5, 0.75], axis=0)
                spread = np.where(high - low > 1e-9 * np.abs(middle), (high - low) / _NORMAL_QUARTILES, spread)
            if targets is not None and (means := kinds == "mean").any():
                least = _LEAST_SPREAD * np.resize(StandardScaler().fit(targets).scale_, means.sum())
                spread[means] = np.maximum(np.sqrt(scaler.var_[means]), least)
            self.mean_[own], self.scale_[own] = np.where(plain, 0, middle * self.centre), np.where(plain, 1, spread)

    def _name(self, names: Sequence[str], named: bool) -> None:
        self.names_, self.n_features_in_ = tuple(names), len(names)
        for stale in "feature_names_in_", "unread_":
            self.__dict__.pop(stale, None)
        if named:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _hold(self, encoding: Sequence[EncodedColumn]) -> None:
        self.encoding_, self.columns_ = list(encoding), tuple(column.column() for column in encoding)
        self._coders = [Coder(column) for column in encoding]
        width = sum(column.width for column in encoding)
        self.mean_, self.scale_ = np.zeros(width), np.ones(width)

    def _check_size(self, rows: int, remedy: str) -> None:
        if len(self.mean_) > len(self.encoding_) and rows * len(self.mean_) > MAX_CELLS:
            raise InputError(
                f"{rows:,} rows of {len(self.mean_):,} encoded features pass the limit of {MAX_CELLS:,} cells. {remedy}"
            )

    def _encoded(self, rows: Rows, held_out: tuple[Floats, Ints] | None = None) -> Floats:
        self._check_size(len(rows), "Use pivotfit.predict, which takes the rows in blocks.")
        is_plain = not any(each.levels or each.parts or each.marks_gaps for each in self.encoding_)
        if is_plain and not np.isnan(rows.values.sum()):
            return np.array(rows.values, order="C", copy=bool(self.scale) or None)  # scaling is done in place
        features, start = np.empty((len(rows), len(self.mean_))), 0
        for coder, values in zip(self._coders, rows.values.T, strict=True):
            features[:, start : start + coder.column.width] = coder(values, held_out)
            start += coder.column.width
        return features

    def _scaled(self, features: Floats) -> Floats:
        if self.scale:
            features -= self.mean_
            features /= self.scale_
        return features


Encoder = TableEncoder  # its name in the pickles of release 4eaf981


def _has_levels(column: Column) -> bool:
    return column.kind == "category" or isinstance(column, DateColumn)


def _targets(y: Any, rows: int, kind: str) -> tuple[Floats | None, bool]:
    """What target means average, (rows, k), and whether it is a quantity."""
    if y is None:
        return None, False
    y = np.ravel(y)
    if len(y) != rows:
        raise InputError(f"X has {rows:,} rows and y has {len(y):,} values. Give one value for each row.")
    if kind == "auto" and y.dtype.kind in "iuf" and ((y % 1 != 0).any() or len(np.unique(y)) > _CLASSES):
        kind = "number"
    if kind == "number":
        return check_array(y[:, None], dtype=np.float64, input_name="y"), True
    _, codes, counts = np.unique(y.astype(str) if y.dtype == object else y, return_inverse=True, return_counts=True)
    classes = [1] if len(counts) == 2 else np.sort(np.argsort(-counts, kind="stable")[:_MEANS])
    return (codes[:, None] == classes).astype(np.float64), False


def _names(table: Table) -> list[str]:
    return [column.name for column in table.columns]
