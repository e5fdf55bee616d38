"""Detects the lead of hard news, which a summary opens with. A feature article has none."""

import re

import numpy as np

from headweight.base.arrays import Array
from headweight.corpus.sentences import Sentences
from headweight.scoring.sentence_weights import compute_sentence_weights
from headweight.text.roles import FRAGMENT, LEANING, QUOTE

# A first sentence is a lead if it is worth this share of the article's best one, and does not address the reader.
_MIN_VALUE_SHARE = 0.5
_MAX_TEASER_CHARS = 40  # an exclamation that some sites put before the lead
_ADDRESSES_READER = re.compile(
    "[?？…]|(?:[かねよ]|でしょう|ましょう|ください|[ほ欲]しい|みよう|通り|とおり(?:だ|です)?)[。!！]"
)
_META = (
    "本ニュース",
    "本記事",
    "この記事",
    "本稿",
    "詳しくは",
    "詳細は",
    "というよう",
    "といった",
    "と、",
    "と言",
    "って",
)


def mark_full_sentences(sentences: Sentences) -> Array:
    """Mark prose that is not a subhead or footnote, or all prose if the article has no other."""
    full = sentences.prose & (sentences.role & FRAGMENT == 0)
    has_none = np.bincount(sentences.article, full, len(sentences.starts) - 1) == 0
    return full | sentences.prose & has_none[sentences.article]  # type: ignore[no-any-return]


def find_first_per_article(sentences: Sentences, mask: Array) -> Array:
    """Return the index of each article's first sentence in `mask`."""
    indices = np.flatnonzero(mask)
    return indices[np.diff(sentences.article[indices], prepend=-1) != 0]  # type: ignore[no-any-return]


def compute_article_maximum(sentences: Sentences, values: Array) -> Array:
    """Return, for each sentence, the maximum of 0 and its article's `values`."""
    largest = np.zeros(len(sentences.starts) - 1)
    np.maximum.at(largest, sentences.article, values)
    return largest[sentences.article]


def sum_term_values(sentences: Sentences, value: Array) -> Array:
    """Return each sentence's sum of `value`, which has one element for each entry."""
    return compute_sentence_weights(sentences.mention_starts, value[sentences.mentions])


def mark_news_leads(bodies: list[str], sentences: Sentences, sentence_values: Array) -> Array:
    """Mark each first sentence that is a self-contained statement with half the article's best `sentence_values`."""
    full = mark_full_sentences(sentences)
    firsts = find_first_per_article(sentences, full)
    ends = zip(sentences.article[firsts].tolist(), sentences.end[firsts].tolist(), strict=True)
    teases = np.array([bodies[article][end - 1] in "!！" for article, end in ends], np.bool_)
    teasers = firsts[teases & (sentences.length[firsts] <= _MAX_TEASER_CHARS)]
    full[teasers] = False
    firsts = find_first_per_article(sentences, full) if len(teasers) else firsts
    firsts = firsts[
        sentence_values[firsts] >= _MIN_VALUE_SHARE * compute_article_maximum(sentences, sentence_values * full)[firsts]
    ]
    firsts = firsts[sentences.role[firsts] & (QUOTE | LEANING) == 0]
    is_lead = np.zeros(len(full), np.bool_)
    is_lead[firsts] = mark_statements(bodies, sentences, firsts)
    return is_lead


def mark_statements(bodies: list[str], sentences: Sentences, indices: Array) -> Array:
    """Return which of the sentences `indices` neither address the reader nor refer to the article itself."""
    columns = (column[indices].tolist() for column in (sentences.article, sentences.start, sentences.end))
    is_excluded = [
        _ADDRESSES_READER.search(bodies[article], max(start, end - 6), end) or bodies[article].startswith(_META, start)
        for article, start, end in zip(*columns, strict=True)
    ]
    return ~np.array(list(map(bool, is_excluded)), np.bool_)
