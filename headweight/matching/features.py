"""The names of the features that the headline model weighs. `pair_features.py` computes them.

A term is found if the body has it as a term, as a substring or as a listed variant. Its `share` is its rarity divided
by the total rarity of the headline's terms. Unless its name says otherwise, a feature weights each term by its rarity.
All features are bounded, so that a headline cannot score by length alone.
"""

from typing import NamedTuple


class FoundFeatures(NamedTuple):
    """Features that are sums over the found terms."""

    found_share: float
    found_rarity: float
    found_terms: float
    found_name: float
    found_number: float
    variant: float
    repeated: float
    density_share: float  # a saturating term frequency, as in BM25
    cosine: float
    early: float
    early_share: float
    early_number: float
    depth_share: float  # how far into the body the term first occurs
    lead_share: float
    lead_recall: float  # how much of the first sentence the term accounts for
    best_sentence_share: float
    adjacent: float  # shares a sentence with the headline's previous term
    distinct_early: float  # by how much of Ds's use of the term is this article's


class MissingFeatures(NamedTuple):
    """Features that are sums over the missing terms."""

    partial_share: float  # of a missing term, by how many of its kanji or kana pairs the body has
    missing_name_share: float
    missing_number_share: float
    missing_predicate_share: float
    missing_latin_share: float
    missing_topic_share: float  # by burstiness
    missing_quoted_share: float
    missing_label_share: float
    missing_headlinese: float


class TextFeatures(NamedTuple):
    """Features of the headline's character n-grams, which do not depend on tokenization."""

    missing_kanji: float
    bigram_share: float
    missing_bigrams: float
    trigram_share: float
    trigrams: float
    kana_trigrams: float
    headline_length: float


class WholeFeatures(NamedTuple):
    """Features of the pair as a whole, and of the body."""

    key_term: float  # the highest weight of a body term in the headline, over the highest in the body
    distinct_term: float  # likewise by the weight in the `distinct` view
    nearest_neighbor: float
    usual_words: float  # the rarity of the body's terms that the headlines of Ds also have
    corpus_size: float
    hiragana_share: float  # of the body: low in hard news, high in chatty writing


FEATURES = FoundFeatures._fields + MissingFeatures._fields + TextFeatures._fields + WholeFeatures._fields
TERM_FEATURES = len(FoundFeatures._fields + MissingFeatures._fields)
# These shift the audit's weights: a missing word means one thing in literal hard news and another in a teaser.
CUES = ("found_share", "hiragana_share", "nearest_neighbor", "corpus_size")
# How far other articles suit a headline better. Both are 0 if it is no other article's candidate.
COMPETITION = ("share_of_fit", "share_of_preference")
# Of an unsupported number or name. A counterpart is a number of the body in the same context. A certain name has
# a title, or is a word of its own and not part of a compound such as 日本海.
DETAIL_FEATURES = (
    *("number", "same_unit", "counterpart", "close_counterpart", "counterpart_in_lead", "one_digit_off", "year"),
    *("total", "serial", "in_words", "one", "name", "certain_name"),
)
