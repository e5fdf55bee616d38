"""Splits sentences into phrases (bunsetsu): content words and their particles. A quotation is never split."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array
from headweight.summaries.compression.asides import remove_asides
from headweight.summaries.term_features import find_word_entries
from headweight.text.lexicon import Lexicon
from headweight.text.morphemes import Morpheme, find_morphemes, parse_morpheme

_NOUNS = ("名詞", "代名詞", "接頭辞", "形状詞", "記号")
_MODIFIERS = ("副詞", "連体詞", "接続詞", "感動詞")
# These nouns continue the phrase before them.
_FORMAL_NOUN = re.compile("こと|事|もの|ため|為|よう|わけ|はず|ところ|ほか|場合|一方|限り|うえ|なか|まま")
# These verbs form a compound particle, or one predicate, with the particle before them.
_COMPOUND_PARTICLE = re.compile(
    "に(?:つ[いきれ]|[対関]する?|[対関際反]し|よ[るりっれ]|お[いけ]|とっ|向け|伴[いっう]|ともな[いっう]|加え|比べ|基づ[きいく]|先立[ちっ]"
    "|あた[りっる]|かけ|[合あ]わせ|応じ|わた[りっる]|な[らりるっれ]|し|する|上[るりっ]|のぼ[るりっ]|次[ぐぎい]|とどま[らりるっ]|至[らりるっ])"
    "|を(?:受け|巡[りっる]|めぐ[りっる]|はじめ|含め|除[きい]|通[じし]|もっ|経|踏まえ|問わ)"
    "|と(?:し|する|さ|い[うっわ]|み|見|な[らりるっれ])|も(?:かかわら|関わら)|は(?:な[いく]|なかっ)"
)


@dataclass(slots=True)
class Phrase:
    """The unit of deletion."""

    start: int  # in `Sentence.text`
    end: int
    text: str  # normalized, without the contents of quotations and without final punctuation
    words: list[Morpheme]  # outside quotations, without final punctuation
    head: Morpheme  # the last word of the leading content words
    tail: str  # the particles and auxiliaries after `head`
    punctuation: str
    is_predicate: bool
    entries: set[int]  # of its terms
    parent: int = -1  # the index of the phrase that it modifies; -1 for the last phrase
    parent_probabilities: dict[int, float] = field(default_factory=dict)

    @property
    def has_comma(self) -> bool:
        return "、" in self.punctuation or "," in self.punctuation


@dataclass(slots=True)
class Sentence:
    """A sentence without its asides."""

    text: str  # as written
    offsets: Array  # of each character of `text`, in the original sentence
    phrases: list[Phrase]


def split_phrases(texts: list[str], lexicon: Lexicon, block: pa.RecordBatch, article: Array) -> list[Sentence]:
    """Return `texts` as phrases. Each is a sentence of the row `article` of `block`, within `PIECE_LIMIT`."""
    prose = remove_asides(texts)
    found = find_morphemes(prose.normalized.split("\n")[:-1], lexicon)
    distinct = list(map(parse_morpheme, found.entries))
    words = [distinct[entry] for entry in found.entry.tolist()]
    entries = find_word_entries(block, found, article).tolist()
    starts, ends = found.start.tolist(), found.end.tolist()
    is_quoted = (prose.depth[found.start] > 0).tolist()
    word_offsets = np.searchsorted(found.text, np.arange(len(texts) + 1)).tolist()
    sentences = []
    for (first, last), (start, end) in zip(pairwise(word_offsets), pairwise(prose.starts.tolist()), strict=True):
        bounds = [i for i in range(first, last) if i == first or (not is_quoted[i] and _starts_phrase(words, i))]
        phrases = [
            _build_phrase(
                starts[left] - start,
                (starts[right] if right < last else ends[right - 1]) - start,
                [words[i] for i in range(left, right) if i == left or not is_quoted[i] or words[i].minor == "括弧閉"],
                set(entries[left:right]) - {-1},
            )
            for left, right in pairwise([*bounds, last])
        ]
        sentences.append(Sentence(prose.written[start : end - 1], prose.origin[start : end - 1], phrases))
    return sentences


def is_inflected(word: Morpheme) -> bool:
    """Return whether `word` is a verb, an adjective or an auxiliary."""
    return word.conjugation != "*"


def _starts_phrase(words: list[Morpheme], index: int) -> bool:
    previous, word = words[index - 1], words[index]
    if previous.minor == "読点":
        return word.minor not in ("読点", "句点") and not (word.surface == "と" and word.major == "助詞")
    if previous.major not in ("助詞", "助動詞", "動詞", "形容詞", *_MODIFIERS):
        # 8日発表した: a date that modifies the predicate without a particle.
        is_date = previous.surface == "日" and words[index - 2].minor == "数詞"
        return is_date and word.detail == "サ変可能" and index + 1 < len(words) and is_inflected(words[index + 1])
    if word.major in ("動詞", "形容詞"):
        continues = word.minor == "非自立可能" and (is_inflected(previous) or previous.surface in ("て", "で"))
        return not continues and not _COMPOUND_PARTICLE.fullmatch(previous.surface + word.surface)
    if word.minor == "助動詞語幹" or (word.major == "名詞" and _FORMAL_NOUN.fullmatch(word.surface)):
        return False
    return word.major in (*_NOUNS, *_MODIFIERS) or (word.minor == "括弧開" and word.surface != "(")


def _build_phrase(start: int, end: int, words: list[Morpheme], entries: set[int]) -> Phrase:
    punctuation = ""
    while len(words) > 1 and (words[-1].minor == "読点" or words[-1].surface in "。.!"):
        punctuation = words.pop().surface + punctuation
    head = 0
    while head + 1 < len(words) and not (
        is_inflected(words[head]) or is_inflected(words[head + 1]) or words[head + 1].major == "助詞"
    ):
        head += 1
    surfaces = [word.surface for word in words]
    tail = "".join(surfaces[head + 1 :])
    is_predicate = any(map(is_inflected, words))
    return Phrase(start, end, "".join(surfaces), words, words[head], tail, punctuation, is_predicate, entries)
