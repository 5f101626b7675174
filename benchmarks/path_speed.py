"""The whole exact λ path, on one core, against 100 warm solves by HiGHS."""

import numpy as np
from grids import highs_grid, real
from measuring import clocked

import pivotfit as pf

CASES = (("banana", 1_000), ("banana", 2_000), ("magic", 2_000))
LAMS = np.geomspace(100, 0.01, 100)


def main() -> None:
    for name, n in CASES:
        X, y = real(name, n)
        peer, optima = clocked(highs_grid, X, y, 1 / X.shape[1], [(lam, 1.0) for lam in LAMS])
        model = pf.LPClassifier(C=1.0, gamma=1 / X.shape[1])
        model.path(X[:200], y[:200], lam=(0.01, 100))  # loads the compiled code
        ours, path = clocked(model.path, X, y, lam=(0.01, 100))
        error = max(abs(path.objective(lam) / optimum - 1) for lam, optimum in zip(LAMS, optima, strict=True))
        print(
            f"{name}, {n:,} × {X.shape[1]}: {len(path.pieces):,} pieces in {ours:.3f} s, against {peer:.1f} s; "
            f"{peer / ours:.0f} times as fast; optima differ by {error:.0e}"
        )


if __name__ == "__main__":
    main()
