"""`PrototypeClassifier` and `PrototypeRegressor` against gradient boosting and a grid of `SVC`s, on real tables."""

import numpy as np
from grids import real
from measuring import timed
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import log_loss, mean_pinball_loss
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

import pivotfit as pf

ROWS, TEST_ROWS = 2_000, 3_000


def classify(name: str) -> None:
    X, y = real(name, ROWS + TEST_ROWS)
    rows = min(ROWS, len(y) * 3 // 5)
    grid = GridSearchCV(SVC(), {"gamma": 4.0 ** np.arange(-2, 3) / X.shape[1], "C": np.geomspace(0.1, 100, 10)})
    ours, boosting = pf.PrototypeClassifier(), HistGradientBoostingClassifier()
    seconds = [timed(model.fit, X[:rows], y[:rows])[0] for model in (ours, grid, boosting)]
    right = [model.score(X[rows:], y[rows:]) for model in (ours, grid, boosting)]
    losses = [log_loss(y[rows:], model.predict_proba(X[rows:])) for model in (ours, boosting)]
    print(f"{name}, {rows:,} × {X.shape[1]}: {right[0]:.1%} right on {len(ours.centres_)} centres, {seconds[0]:.2f} s")
    print(f"  SVC: {right[1]:.1%} on {len(grid.best_estimator_.support_)}, {seconds[1] / seconds[0]:.0f} times as slow")
    print(f"  boosting: {right[2]:.1%} in {seconds[2]:.2f} s. Our log loss is {losses[0] / losses[1]:.2f} of its")


def regress(quantile: float) -> None:
    X, y = make_friedman1(ROWS + TEST_ROWS, noise=1, random_state=0)
    models = pf.PrototypeRegressor(quantile=quantile), HistGradientBoostingRegressor(loss="quantile", quantile=quantile)
    predictions = [model.fit(X[:ROWS], y[:ROWS]).predict(X[ROWS:]) for model in models]
    ours, theirs = (mean_pinball_loss(y[ROWS:], own, alpha=quantile) for own in predictions)
    below = [np.mean(y[ROWS:] <= own) for own in predictions]
    print(
        f"Friedman's simulated function, quantile {quantile}: {ours / theirs:.2f} of boosting's loss on "
        f"{len(models[0].centres_)} centres. {below[0]:.1%} of new rows lie below ours, and {below[1]:.1%} below its"
    )


def main() -> None:
    for name in "banana", "phoneme", "magic", "wdbc", "vehicle":
        classify(name)
    for quantile in 0.5, 0.9:
        regress(quantile)


if __name__ == "__main__":
    main()
