"""The features from which the model predicts which sentences give a digest's first line and its later lines."""

import re

import numpy as np

from headweight.base.arrays import Array, get_parent_indices
from headweight.corpus.sentences import Sentences
from headweight.scoring.sentence_weights import compute_sentence_weights
from headweight.summaries.compression.model import hash_text, to_columns
from headweight.summaries.compression.term_values import TermValues
from headweight.summaries.leads import compute_article_maximum, mark_news_leads, sum_term_values

FIRST_LINE, LATER_LINE = range(2)  # the values of the feature `role`
_SHARE_BINS = (0.01, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9, 0.999)
_QUOTATION = re.compile("「[^」]*」")
_DATE = re.compile(r"\d日")
_KANJI_WORD = re.compile("[一-鿿]{1,2}(?=[^一-鿿]*$)")


def compute_sentence_features(
    bodies: list[str], sentences: Sentences, values: TermValues, indices: Array
) -> dict[str, Array]:
    """Return every feature except `role` for the sentences `indices`."""

    def bin_share_of_best(scores: Array) -> Array:
        best = compute_article_maximum(sentences, scores * sentences.prose)
        return np.digitize(scores / np.maximum(best, 1e-9), _SHARE_BINS)

    value, headline = sum_term_values(sentences, values.value), sum_term_values(sentences, values.headline)
    is_new = values.first_sentence[sentences.mentions] == get_parent_indices(sentences.mention_starts)
    new_value, new_headline = (
        compute_sentence_weights(sentences.mention_starts, weights[sentences.mentions] * is_new)
        for weights in (values.value, values.headline)
    )
    is_lead = mark_news_leads(bodies, sentences, value)
    features = {
        "position": np.digitize(sentences.prose_before, (1, 2, 3, 4, 5, 7, 10, 15, 25)),
        "remaining": np.minimum(sentences.starts[sentences.article + 1] - np.arange(len(value)), 4),
        "is_lead": is_lead,
        "lead_exists": compute_article_maximum(sentences, is_lead),
        "value": bin_share_of_best(value),
        "density": bin_share_of_best(value / (sentences.length + 20)),
        "headline": np.digitize(headline, _SHARE_BINS),
        "best_headline": bin_share_of_best(headline),
        "new_value": np.digitize(new_value, (0.01, 0.02, 0.04, 0.06, 0.09, 0.13, 0.2)),
        "new_headline": np.digitize(new_headline, _SHARE_BINS),
        "length": np.digitize(sentences.length, (15, 25, 35, 50, 70, 100, 150)),
        "flags": sentences.role,
    }
    names = ("opening", "ending", "long_ending", "verb", "digits", "quoted", "has_date")
    wording = to_columns(names, map(_describe_wording, get_sentence_texts(bodies, sentences, indices)))
    return {name: column[indices] for name, column in features.items()} | wording


def get_sentence_texts(bodies: list[str], sentences: Sentences, indices: Array) -> list[str]:
    """Return the text of each of the sentences `indices`."""
    columns = (column[indices].tolist() for column in (sentences.article, sentences.start, sentences.end))
    return [bodies[article][start:end] for article, start, end in zip(*columns, strict=True)]


def _describe_wording(text: str) -> tuple[int, ...]:
    verb = _KANJI_WORD.search(text[-15:])
    quoted_share = 1 - len(_QUOTATION.sub("", text[:500])) / len(text[:500])
    texts = (text[:2], text[-3:], text[-5:], verb[0] if verb else "")
    digit_count = sum(map(str.isdigit, text[:500]))
    return (*map(hash_text, texts), min((digit_count + 2) // 3, 4), int(5 * quoted_share), bool(_DATE.search(text)))
