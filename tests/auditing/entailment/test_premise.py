import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headweight.auditing.entailment.pairs import configure_tokenizer, encode_pair
from headweight.auditing.entailment.premise import PREMISE_CHARACTERS, normalize_input, select_premise
from headweight.auditing.entailment.scores import split_claims
from tests.entailment import WORDS, build_tiny_tokenizer

FILLER = ["この日は朝からよく晴れて、通りは多くの人でにぎわっていた。"] * 30
TEXT = st.text("市議会予算可決をは、。 　１2,(ア\n", max_size=120)


@pytest.mark.parametrize("repeats", [1, 40])
def test_the_sentence_that_the_headline_is_about_is_found_far_down(repeats):
    clauses = select_premise("市議会が予算案を否決", [*FILLER * repeats, "市議会は予算案を可決した。", *FILLER])
    assert (30 * repeats, "市議会は予算案を可決した。") in clauses
    assert clauses[0].sentence == 0


@settings(max_examples=40)
@given(TEXT, st.lists(TEXT, max_size=8))
def test_a_premise_is_pieces_of_the_body_in_order_and_within_its_length(headline, sentences):
    clauses = select_premise(headline, sentences)
    assert sum(len(clause.text) for clause in clauses) <= PREMISE_CHARACTERS
    assert all(clause.text in normalize_input(sentences[clause.sentence]) for clause in clauses)
    assert [clause.sentence for clause in clauses] == sorted(clause.sentence for clause in clauses)
    assert bool(clauses) == any(map(normalize_input, sentences))


def test_full_width_digits_are_read_as_plain_and_keep_their_offsets():
    pair = encode_pair(configure_tokenizer(build_tiny_tokenizer()), "１，２００を否決", ["予算。", "1200を可決。"])
    assert [WORDS[pair.tokens[index]] for index in pair.claim] == list("1200を否決")
    assert pair.spans[:, 0].tolist() == [0, 2, 3, 4, 5, 6, 7]
    assert pair.sentence[:6].tolist() == [-1, 0, 0, 0, 1, 1]
    assert pair.likeness.max(axis=1).tolist() == pair.in_body[:, 0].tolist() == [1, 1, 1, 1, 1, 0, 1]


def test_a_short_part_stays_with_its_claim():
    headline = "速報 予算案を可決　市長は辞任を表明 奈良"
    assert [headline[start:end] for start, end in split_claims(headline)] == [
        "速報 予算案を可決",
        "市長は辞任を表明 奈良",
    ]
