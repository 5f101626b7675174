"""Which rows are held out together: at random, by whole groups, or the future after the past."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold, train_test_split
from sklearn.utils.metadata_routing import get_routing_for_object

from pivotfit import checks
from pivotfit.arrays import Bools, Floats, Ints
from pivotfit.errors import InputError, Option

_MOST_STRATIFIED = 2_000  # groups; scikit-learn places each in turn, and more than these balance by chance


class Fold(NamedTuple):
    train: Ints
    test: Ints


class RoutesGroups:
    """Under metadata routing, `fit` asks for `groups` as its splitter does, unless `set_fit_request` says otherwise."""

    cv: Any

    def get_metadata_routing(self) -> Any:
        """The metadata that this estimator's methods ask for."""
        routing = super().get_metadata_routing()  # type: ignore[misc]
        if routing.fit.requests["groups"] is None:
            wanted = get_routing_for_object(self.cv).split.requests.get("groups", False)
            routing.fit.add_request(param="groups", alias=wanted)
        return routing


def makes_folds(estimator: Any) -> bool:
    """Whether its fit reads `cv`, `groups` and `time`. An estimator with a `cv` that it may not need says so."""
    return bool(estimator._makes_folds() if hasattr(estimator, "_makes_folds") else hasattr(estimator, "cv"))


def split(
    cv: Any, X: Any, y: Any, weight: Floats, groups: Any, *, classifier: bool, time: Any = None, seed: int | None = None
) -> list[Fold]:
    """A number of folds, or a plain `KFold`, obeys `groups` and `time`. Any other splitter is taken at its word."""
    count = len(weight)
    if type(cv) in (KFold, StratifiedKFold) and (groups is not None or time is not None):
        cv, seed = cv.n_splits, cv.random_state if isinstance(cv.random_state, int) else seed
    try:
        if cv is None or isinstance(cv, int | np.integer):
            number = checks.whole("cv", 5 if cv is None else cv, 2)
            strata = np.unique(y, return_inverse=True)[1] if classifier else None
            parts = _folds(number, count, strata, ranks("groups", groups, count), ranks("time", time, count), seed)
        elif time is not None:
            raise InputError(Option("time"), " makes its own folds. Give ", Option("cv"), " as a number.")
        else:
            parts = cv.split(X, y, groups) if hasattr(cv, "split") else cv
        folds = [Fold(_row_numbers(train, count), _row_numbers(test, count)) for train, test in parts]
    except InputError:
        raise
    except (ValueError, IndexError, TypeError) as error:
        raise InputError("The rows cannot be split into folds by ", Option("cv"), f". {error}") from None
    if not folds or not all(weight[rows].any() for fold in folds for rows in fold):
        raise InputError("Every fold needs training rows and validation rows whose weight is not zero.")
    return folds


def one_fold(share: float, count: int, strata: Any, groups: Any, time: Any, seed: int) -> Fold:
    """Hold out about this share of `count` rows: of each class in `strata`, of whole groups, or the latest."""
    groups, time = ranks("groups", groups, count), ranks("time", time, count)
    if time is not None:
        fold = _future(1 - share, 1.0, time, None if groups is None else _latest_groups(groups, time, seed))
    elif groups is not None:
        held = _places(groups, _interleaved(groups, strata, seed)) >= 1 - share
        fold = Fold(np.flatnonzero(~held), np.flatnonzero(held))
    else:
        try:
            parts = train_test_split(np.arange(count), test_size=share, stratify=strata, random_state=seed)
        except ValueError:
            each = "" if strata is None else " of each class"
            raise InputError(f"There are too few rows to hold out {share:.0%}{each}.") from None
        fold = Fold(*map(np.sort, parts))
    if not (len(fold.train) and len(fold.test)):
        raise InputError(f"There are too few {_units(groups, time)} to hold out {share:.0%}.")
    return fold


def ranks(name: str, values: Any, count: int) -> Ints | None:
    """Each row's place among the distinct `values`, from 0."""
    if values is None:
        return None
    values = np.asarray(values)
    if values.shape != (count,):
        raise InputError(Option(name), f" has the shape {values.shape}, but there are {count:,} rows. Give one a row.")
    if (gaps := missing(values)).any():
        raise InputError(Option(name), f" has no value in {gaps.sum():,} of the rows. Fill them in, or remove them.")
    if name == "time" and isinstance(values[0], str):
        raise InputError(Option(name), " holds text, which may sort in the wrong order. Give dates or numbers.")
    return np.unique(values.astype(str) if name == "groups" and values.dtype == object else values, False, True)[1]


def missing(values: Any) -> Bools:
    """None, NaN, a missing date, or the gap of a pandas column."""
    if values.dtype != object:
        return np.asarray(values != values)
    return np.array([each is None or (each == each) is False or str(each) == "<NA>" for each in values], dtype=bool)


def clusters(groups: Any, time: Any, count: int) -> Ints | None:
    """Rows that may err together, and so count as one draw: a group, or else one of about √n stretches of time."""
    if groups is not None:
        return ranks("groups", groups, count)
    if (moments := ranks("time", time, count)) is None:
        return None
    stretches = np.ceil(np.sqrt(moments.max() + 1))
    return np.asarray(moments * stretches // (moments.max() + 1), np.int64)


def enough_of(folds: list[Fold], rows: int) -> list[Fold]:
    """The last folds, as many as hold out this many rows. In time order, the last have the most to learn from."""
    held_out = np.cumsum([len(fold.test) for fold in reversed(folds)])
    return folds[-int(np.searchsorted(held_out, rows)) - 1 :]


def _folds(
    number: int, count: int, strata: Ints | None, groups: Ints | None, time: Ints | None, seed: int | None
) -> list[Any]:
    if time is not None:
        # The first fold has the first half to learn from, or it would judge a model of far fewer rows than the last.
        cuts, places = np.linspace(0.5, 1, number + 1), None if groups is None else _latest_groups(groups, time, seed)
        folds = [_future(start, end, time, places) for start, end in pairwise(cuts)]
        if len(folds := [fold for fold in folds if len(fold.train) and len(fold.test)]) < 2:
            raise InputError(f"There are too few {_units(groups, time)} for folds that each test on later rows.")
        return folds
    shuffling = {"shuffle": seed is not None, "random_state": seed}
    if groups is None:
        return list((KFold if strata is None else StratifiedKFold)(number, **shuffling).split(np.empty(count), strata))
    if groups.max() + 1 < number:
        raise InputError(f"There are {groups.max() + 1} groups, too few for {number} folds. Lower ", Option("cv"), ".")
    kind = GroupKFold if strata is None or groups.max() > _MOST_STRATIFIED else StratifiedGroupKFold
    return list(kind(number, **shuffling).split(np.empty(count), strata, groups))


def _future(start: float, end: float, time: Ints, group_places: Floats | None) -> Fold:
    """Test on the rows between these shares of the time, and train on those before. No group is on both sides."""
    places = _places(time, np.arange(time.max() + 1))
    train: Bools = places < start
    test: Bools = (places >= start) & (places < end)
    if group_places is not None:
        train, test = train & (group_places < start), test & (group_places >= start)
    return Fold(np.flatnonzero(train), np.flatnonzero(test))


def _places(codes: Ints, keys: Floats | Ints) -> Floats:
    """With the codes in the order of their `keys`: for each row, the share of the rows before its code's middle."""
    order, sizes = np.argsort(keys, kind="stable"), np.bincount(codes)
    places = np.empty(len(sizes))
    places[order] = (np.cumsum(sizes[order]) - sizes[order] / 2) / len(codes)
    return places[codes]


def _latest_groups(groups: Ints, time: Ints, seed: int | None) -> Floats:
    """Each row's place, with the groups in the order of their mean time, and ties at random."""
    means = np.bincount(groups, time) / np.bincount(groups)
    return _places(groups, means + 1e-6 * np.random.default_rng(seed or 0).random(len(means)))


def _interleaved(groups: Ints, strata: Any, seed: int) -> Floats:
    """A random key for each group, such that the groups of each class are evenly spread. Its rarest class counts."""
    kinds = np.zeros(groups.max() + 1, np.int64)
    if strata is not None:
        _, codes, sizes = np.unique(strata, return_inverse=True, return_counts=True)
        np.maximum.at(kinds, groups, np.argsort(np.argsort(-sizes))[codes])
    rng, keys = np.random.default_rng(seed), np.empty(len(kinds))
    for own in (kinds == kind for kind in np.unique(kinds)):
        keys[own] = (rng.permutation(own.sum()) + 0.5) / own.sum()
    return keys


def _units(groups: Ints | None, time: Ints | None) -> str:
    return " and ".join(name for name, given in (("groups", groups), ("times", time)) if given is not None)


def _row_numbers(part: Any, count: int) -> Ints:
    """Of a boolean mask, or of positions that may count from the end."""
    rows: Ints = np.arange(count)[part if isinstance(part, slice) else np.asarray(part)]
    if len(rows) == count > 2 and rows.max() <= 1:
        raise ValueError("A fold holds only 0 and 1. Give a mask as True and False, or give row numbers.")
    return rows
