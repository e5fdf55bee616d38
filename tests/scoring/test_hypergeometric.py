import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headweight.scoring.hypergeometric import compute_tail_surprisal
from tests import reference


def compute_surprisal(*counts):
    return compute_tail_surprisal(*(np.array([count]) for count in counts))[0]


def test_a_case_worked_by_hand():
    # Both of 2 marked among 3 drawn from 10: 8 of the 120 draws.
    assert compute_surprisal(2, 3, 2, 10) == pytest.approx(math.log(15), rel=1e-14)


@given(st.data())
def test_agrees_with_exact_rationals(data):
    population = data.draw(st.integers(1, 600))
    marked = data.draw(st.integers(1, population))
    drawn = data.draw(st.integers(1, population))
    hits = data.draw(st.integers(max(0, drawn + marked - population), min(drawn, marked)))
    expected = reference.compute_tail_surprisal(hits, drawn, marked, population)
    assert compute_surprisal(hits, drawn, marked, population) == pytest.approx(expected, rel=1e-10, abs=1e-300)


@pytest.mark.parametrize(
    "counts",
    [
        (400, 1000, 450, 10**7),
        (300, 300, 300, 10**9),
        (1, 500, 3, 10**10),
        (1, 400, 10**8, 10**9),
        (41, 400, 10**8, 10**9),
    ],
)
def test_far_tails_and_huge_corpora_keep_their_digits(counts):
    assert compute_surprisal(*counts) == pytest.approx(reference.compute_tail_surprisal(*counts), rel=1e-10, abs=0)


def test_a_tail_that_underflows_a_float_is_finite():
    assert 2000 < compute_surprisal(400, 1000, 450, 10**7) < math.inf
