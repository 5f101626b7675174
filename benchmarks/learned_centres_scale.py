"""`PrototypeClassifier` against gradient boosting on a million simulated rows: time, memory and accuracy."""

import numpy as np
from measuring import peak_gib, timed
from sklearn.ensemble import HistGradientBoostingClassifier

import pivotfit as pf


def simulated(rows: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A wave, a product, a square and a slope in five of eight columns, and noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 8))
    signal = np.cos(2 * X[:, 0]) + X[:, 1] * X[:, 2] - 0.4 * X[:, 3] ** 2 + 0.6 * X[:, 4]
    return X, signal > rng.normal(0, 0.5, rows)


def main() -> None:
    (X, y), (test, truth) = simulated(1_000_000, 0), simulated(200_000, 1)
    ours, boosting = pf.PrototypeClassifier(), HistGradientBoostingClassifier()
    fitting, peak = timed(ours.fit, X, y)[0], peak_gib()
    print(f"Fit: {fitting:.1f} s in {peak:.2f} GiB, {timed(boosting.fit, X, y)[0] / fitting:.1f} times as fast")
    for method in "predict", "predict_proba":
        quick, slow = (min(timed(getattr(model, method), test)[0] for _ in range(3)) for model in (ours, boosting))
        print(f"{method}: {len(test) / quick:,.0f} rows a second, {slow / quick:.0f} times as fast")
    right = ours.score(test, truth), boosting.score(test, truth)
    print(f"{right[0]:.1%} right on {len(ours.centres_)} centres, and boosting {right[1]:.1%}")


if __name__ == "__main__":
    main()
