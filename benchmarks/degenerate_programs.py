"""Small simulated programs with ties, near copies and extreme scales, weights and prices, against HiGHS.

At most 1% may raise `SolverError` where HiGHS has a solution, and none may hang or be wrong.
Give a count and a first seed to try others.
"""

import signal
import sys
import warnings
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linprog
from sklearn.base import clone

import pivotfit as pf

PROGRAMS = 2_000
SECONDS = 60  # of CPU; a program that takes longer hangs
WRONG = 1e-6


def points(rng: np.random.Generator, n: int) -> tuple[str, np.ndarray]:
    X = rng.normal(size=(n, rng.integers(1, 5)))
    half = X[: (n + 1) // 2]
    kinds = {
        "plain": X,
        "lattice": X.round(),
        "years": np.c_[rng.integers(1990, 2025, n), X > 0],
        "people": rng.normal([170, 70], [10, 12], (n, 2)).round(),
        "float32 copies": np.r_[half, half.astype(np.float32)][:n],
        "near copies": np.r_[half, half + 10.0 ** -rng.integers(4, 13) * rng.normal(size=half.shape)][:n],
        "offset": X + 1000,
        "mixed units": X * 10.0 ** rng.integers(-3, 4, X.shape[1]),
        "outlier": np.r_[X[1:], 1000 * X[:1]],
    }
    kind = str(rng.choice(list(kinds)))
    return kind, kinds[kind].astype(float)


@dataclass
class Case:
    name: str
    job: str
    X: np.ndarray
    signs: np.ndarray
    weight: np.ndarray
    model: Any

    @classmethod
    def drawn(cls, seed: int) -> "Case":
        rng = np.random.default_rng(seed)
        job = str(rng.choice(["fit", "lam", "C", "map"], p=[0.5, 0.22, 0.22, 0.06]))
        n = int(rng.integers(4, 25 if job == "map" else 50))
        kind, X = points(rng, n)
        signs = np.r_[1.0, -1.0, rng.choice([-1.0, 1.0], n - 2)]
        weight = 10.0 ** rng.uniform(-3, 3, n) if rng.random() < 0.2 else np.ones(n)
        extreme = rng.random() < 0.3
        lam, C = (10.0 ** rng.uniform(*((-8, 6) if extreme else (-2, 2)), 2)).tolist()
        options = {
            "lam": 0.0 if job in ("fit", "C") and rng.random() < 0.1 else lam,
            "C": C,
            "kernel": str(rng.choice(["rbf", "rbf", "linear", "poly"])),
            "gamma": float(10.0 ** rng.uniform(-2, 1) / (X.var(axis=0).sum() or 1.0)),
        }
        if rng.random() < 0.2:
            model: Any = pf.LPOneClass(**options, support="distance")
        else:
            model = pf.LPClassifier(**options, signed=rng.random() < 0.7, cap_margin=rng.random() < 0.7)
        return cls(f"{seed}: {job}, {kind}, {n} rows, {' '.join(repr(model).split())}", job, X, signs, weight, model)

    def program(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The kernel, the rows' signs and their targets."""
        X, model = self.X - self.X.mean(axis=0), self.model
        kernel = {
            "rbf": lambda: np.exp(-model.gamma * np.square(X[:, None] - X).sum(axis=2)),
            "linear": lambda: self.X @ self.X.T,
            "poly": lambda: (model.gamma * self.X @ self.X.T) ** 3,
        }[model.kernel]()
        if isinstance(model, pf.LPClassifier):
            return kernel, self.signs, np.ones(len(X))
        mean = np.average(self.X, axis=0, weights=self.weight)  # rounded as the model rounds it, which a large C sees
        return kernel, np.ones(len(X)), model.gamma * np.square(self.X - mean).sum(axis=1)

    def cost(self, coefficients: np.ndarray, b: float, lam: float, C: float) -> tuple[float, float]:
        """What a model costs, and how much of that rounding can decide."""
        kernel, signs, target = self.program()
        values = signs * (kernel @ coefficients + b)
        fixed = b if isinstance(self.model, pf.LPOneClass) else self.model.cap_margin * max(values.max(), 0)
        rounding = 1e-15 * (np.abs(kernel) @ np.abs(coefficients) + abs(b) + target) @ (C * self.weight + 1)
        return fixed + lam * np.abs(coefficients).sum() + C * self.weight @ np.maximum(target - values, 0), rounding

    def reference(self, lam: float, C: float) -> float:
        """The most that HiGHS's solution costs; so HiGHS's own errors cannot make a right answer look wrong."""
        (kernel, signs, target), n, two = self.program(), len(self.X), isinstance(self.model, pf.LPClassifier)
        size = np.abs(kernel).max(axis=0) + (np.abs(kernel).max(axis=0) == 0)
        choices = np.diag(signs / size)
        choices = np.c_[choices, -choices] if two and not self.model.signed else choices
        values = signs[:, None] * np.c_[kernel @ choices, np.ones(n)]
        rows, limits = np.c_[-values, -np.eye(n), np.zeros(n)], -target
        if two and self.model.cap_margin:
            rows, limits = np.r_[rows, np.c_[values, np.zeros((n, n)), -np.ones(n)]], np.r_[limits, np.zeros(n)]
        p = choices.shape[1]
        cost = np.r_[lam * np.abs(choices).sum(axis=0), not two, C * self.weight, 1]
        bounds = [(0, None)] * p + [(None if two else 0, None)] + [(0, None)] * (n + 1)
        tight = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10, "time_limit": 5}
        x = linprog(cost, rows, limits, bounds=bounds, options=tight).x
        if x is None:
            return np.inf
        return sum(self.cost(choices @ x[:p].clip(min=0), x[p] if two else max(x[p], 0), lam, C))

    def answers(self) -> list[tuple[float, float, float, Any]]:
        """(λ, C, the stated optimum, a fitted model) at a few points."""
        model, lam, C, factors = self.model, self.model.lam, self.model.C, (0.1, 0.37, 1.0, 4.1, 10.0)
        data = (self.X, self.signs) if isinstance(model, pf.LPClassifier) else (self.X,)
        if self.job == "fit":
            fitted = clone(model).fit(*data, sample_weight=self.weight)
            return [(lam, C, fitted.objective_, fitted)]
        bounds = {"lam": (0.1 * lam, 10 * lam), "C": (0.1 * C, 10 * C)}
        if self.job == "map":
            plane = model.map(*data, **bounds, sample_weight=self.weight)
            places = [(lam * f, C * g) for f, g in zip(factors, np.roll(factors, 2), strict=True)]
            return [(*place, plane.objective(*place), plane.at(*place)) for place in places]
        path = model.path(*data, **{self.job: bounds[self.job]}, sample_weight=self.weight)
        places = [(lam * f, C, lam * f) if self.job == "lam" else (lam, C * f, C * f) for f in factors]
        return [(lam, C, path.objective(t), path.at(t)) for lam, C, t in places]

    def error(self) -> float:
        """Relative to the optimum, or to a thousandth of the cost of no model if that is more."""
        worst = 0.0
        for lam, C, stated, fitted in self.answers():
            coefficients = np.zeros(len(self.X))
            coefficients[fitted.support_] = fitted.dual_coef_[0]
            cost, rounding = self.cost(coefficients, fitted.intercept_[0], lam, C)
            size = max(cost, 1e-3 * self.cost(0 * coefficients, 0.0, lam, min(C, 1.0))[0], 1e-300)
            worst = max(worst, (max(abs(stated - cost), cost - self.reference(lam, C)) - rounding) / size)
        return worst


def outcome(case: Case) -> str:
    def give_up(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
    try:
        error = case.error()
        return "right" if error <= WRONG else f"wrong by {error:.0e}"
    except pf.SolverError:
        return "raised" if np.isfinite(case.reference(case.model.lam, case.model.C)) else "unsolved, as by HiGHS"
    except TimeoutError:
        return "hung"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def main(count: int = PROGRAMS, first: int = 0) -> None:
    warnings.simplefilter("ignore", pf.PivotfitWarning)
    X = np.random.default_rng(0).normal(size=(30, 2))
    pf.LPClassifier().map(X, X[:, 0] > 0, lam=(1, 2), C=(1, 2)).at(1, 1)  # loads the compiled code
    counts: Counter[str] = Counter()
    for case in map(Case.drawn, range(first, first + count)):
        counts[(result := outcome(case)).split()[0].rstrip(",")] += 1
        if result != "right":
            print(f"  {result}: {case.name}", flush=True)
    print(
        f"{count:,} programs: {counts['raised'] + counts['unsolved']} raised, of which HiGHS has a solution for "
        f"{counts['raised']}; {counts['hung']} hung, {counts['wrong']} wrong"
    )
    if counts["raised"] > 0.01 * count or counts["hung"] or counts["wrong"]:
        sys.exit(1)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
