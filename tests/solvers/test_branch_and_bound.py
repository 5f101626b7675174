import itertools

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.optimize import nnls

from pivotfit.solvers.branch_and_bound import Limit, Relaxed, choose_terms

TERMS = 6


@given(st.integers(0, 10**6), st.integers(0, TERMS), st.sampled_from([0.0, 0.3]), st.booleans())
def test_the_choice_matches_enumeration(seed, most, cost, with_start):
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=(10, TERMS))
    target = columns @ rng.random(TERMS) + rng.normal(size=10)
    limits = [Limit(np.ones(TERMS, bool), most), Limit(rng.random(TERMS) < 0.5, 1), Limit(rng.random(TERMS) < 0.5, 2)]

    def relax(allowed):
        if not allowed[:2].any():  # stands for a constraint
            return None
        weights, loss = nnls(columns * allowed, target)
        weights[allowed.argmax()] += 1
        return Relaxed(loss, weights)

    masks = [np.array(mask) for mask in itertools.product([False, True], repeat=TERMS)]
    lawful = [
        mask for mask in masks if mask[:2].any() and all((mask & each.group).sum() <= each.most for each in limits)
    ]
    choice = choose_terms(relax, TERMS, limits, cost=cost, start=rng.random(TERMS) < 0.5 if with_start else None)
    if not lawful:
        assert choice is None
    else:
        assert choice.value == pytest.approx(min(relax(mask).loss + cost * mask.sum() for mask in lawful))
        assert choice.gap == 0
