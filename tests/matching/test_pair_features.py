"""Expected values are worked by hand."""

import math

import numpy as np
import pytest

from headweight.base.settings import NeighborSettings
from headweight.local.corpus import build_corpus
from headweight.matching.candidates import build_body_arrays, build_headline_arrays
from headweight.matching.features import FEATURES, TERM_FEATURES
from headweight.matching.hits import EXACT, HINTED, MISSING, SUBSTRING, VARIANT
from headweight.matching.pair_features import compute_pair_features
from headweight.matching.variants import load_variants

# Alone in its corpus, a common noun is in 2% of the prior's documents, or 5% if it has one character.
NOUN, SHORT_NOUN = (math.log(share + 1 / 3000) / math.log(1 / 3000) for share in (0.02, 0.05))


@pytest.fixture
def compared(analyzed):
    def compare(headline, body):
        (block,) = analyzed([{"id": "a", "headline": headline, "body": body}])
        queries = build_corpus([block]).build_neighbor_context(block, NeighborSettings()).queries
        headlines, _ = build_headline_arrays(block, queries.frequencies)
        rows = np.zeros(1, np.int32)
        features, how, parts = compute_pair_features(
            build_body_arrays(queries), headlines, load_variants(), np.arange(2), rows, True
        )
        np.testing.assert_allclose(parts.sum(axis=0), features[0, :TERM_FEATURES])
        return dict(zip(FEATURES, features[0], strict=True)), how.tolist()

    return compare


def test_terms_count_by_rarity_and_place(compared):
    features, how = compared("台風で停電、雪", "台風が来た。停電が続く。")
    total = 0.1 + 2 * NOUN + SHORT_NOUN
    expected = {
        "found_terms": 2,
        "found_rarity": 2 * NOUN,
        "found_share": 2 * NOUN / total,
        "lead_share": NOUN / total,
        "early": NOUN * (1 + 100 / 106),
        "adjacent": 0,
        "missing_kanji": math.log(2),
        "bigram_share": 2 / 3,
        "headline_length": math.log(8),
    }
    assert how == [EXACT, EXACT, MISSING]
    assert {name: features[name] for name in expected} == pytest.approx(expected)


def test_terms_of_one_sentence_are_adjacent(compared):
    features, _ = compared("台風で停電", "雨が降る。台風で停電した。")
    assert (features["adjacent"], features["lead_share"]) == (0.5, 0)
    assert features["best_sentence_share"] == pytest.approx(2 * NOUN / (0.1 + 2 * NOUN))


@pytest.mark.parametrize(
    ("headline", "body", "way"),
    [
        ("風", "台風が来た。", SUBSTRING),
        ("五輪", "オリンピックが始まる。", VARIANT),
        ("東電", "東京電力が値上げする。", HINTED),
        ("5人", "15人が来た。", MISSING),
    ],
)
def test_each_way_to_find_a_term(compared, headline, body, way):
    assert compared(headline, body)[1] == [way]


def test_one_term_is_found_anew_where_another_headline_writes_it_otherwise(analyzed):
    rows = [{"id": text, "headline": text, "body": "逃げ道がない。"} for text in ("逃げる", "逃げた", "逃げる。")]
    (block,) = analyzed(rows)
    queries = build_corpus([block]).build_queries(block)
    headlines, _ = build_headline_arrays(block, queries.frequencies)
    starts, everyone = np.array([0, 3, 3, 3]), np.arange(3, dtype=np.int32)
    _, how, _ = compute_pair_features(build_body_arrays(queries), headlines, load_variants(), starts, everyone, False)
    assert len(set(headlines.key)) == 1
    assert (how >= VARIANT).tolist() == [False, True, False]
