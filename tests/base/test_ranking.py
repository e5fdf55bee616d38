import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from headweight.base.ranking import find_top_indices

SCORES = st.sampled_from([-np.inf, -2.5, -0.0, 0.0, 0.25, 1.0, 3e30])


@given(st.lists(st.tuples(st.integers(0, 3), SCORES, st.text("abあ", max_size=3)), unique=True), st.integers(0, 5))
def test_each_article_keeps_its_best_and_ties_go_by_name(rows, limit):
    ranked = sorted(rows, key=lambda row: (row[0], -row[1], row[2]))
    expected = [row for article in range(4) for row in [row for row in ranked if row[0] == article][:limit]]
    article, scores, names = ([row[column] for row in rows] for column in range(3))
    indices = find_top_indices(np.array(article, np.int32), np.array(scores), pa.array(names, pa.string()), limit)
    assert [rows[index] for index in indices] == expected
