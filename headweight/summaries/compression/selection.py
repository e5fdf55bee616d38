"""Selects a digest's lines together, by beam search over the candidates in reading order."""

import math
import re
from itertools import pairwise
from typing import NamedTuple

from headweight.summaries.compression.constraints import is_subject
from headweight.summaries.compression.phrases import Phrase
from headweight.summaries.compression.subtrees import Candidate
from headweight.summaries.compression.term_values import TermValues

# The weights of a line's score, in units of log probability. They were tuned on training and development articles.
_LINE_REWARD = 23.0
_FIRST_SENTENCE_WEIGHT = 2.0
_VALUE_WEIGHT = 28.0
_HEADLINE_WEIGHT = 9.0
_RISK_WEIGHT = 10.0
_REPETITION_WEIGHT = 5.0
_NO_SUBJECT_COST = 1.5
_SHORT_LINE_COST = 0.45  # for each character under `_SHORT_LINE_CHARS`
_SHORT_LINE_CHARS = 22
_UNRESOLVED_COST = 8.0
_CUT_COST = 1.0  # for each run of deleted phrases
_DELETION_WEIGHT = 7.0  # of the share of characters that are deleted before the root
_SKIP_WEIGHT = 2.0  # of the logarithm of the distance, in sentences, from the previous line
_SKIPPED_TERM_WEIGHT = 5.0  # of the share of a line's terms that only omitted text introduces
MAX_SAFE_RISK = 0.45  # a line with a higher risk needs review
_MAX_FIRST_LINE_RISK = 0.5
_MIN_SENTENCE_SCORE = -1.6
_MIN_HEADLINE_SHARE = 0.3  # that a safe first line has
_CANDIDATES_PER_BUCKET = 2
_LENGTH_BUCKET = 6
_GENERIC_NOUN = re.compile("男|女|男性|女性|少年|少女|容疑者|被告|氏|さん|選手|監督|社|側")


class Option(NamedTuple):
    """A candidate line, with its sentence."""

    candidate: Candidate
    phrases: list[Phrase]
    sentence_score: float  # the log probability that its sentence gives the first line, or a later one
    root_score: float  # the log probability that a line ends on its root


class Digest(NamedTuple):
    """Some lines, in reading order."""

    score: float = 0.0
    lines: tuple[Option, ...] = ()
    length: int = -1  # with line breaks
    entries: frozenset[int] = frozenset()
    unresolved_count: int = 0  # of references whose antecedent no earlier line has
    last_sentence: int = 0  # the source of the last line; for the headline, the sentence before the lead


def select_lines(options: list[Option], values: TermValues, line_count: int, max_chars: int, start: Digest) -> Digest:
    """Return the best extension of `start` by at most `line_count` lines, within `max_chars` characters in all.

    `options` are one article's. `start` is empty, or stands for the headline as the first line.
    """
    beam = {(0, 0): start}
    for option, score in _prune_options(options, values):
        for digest in list(beam.values()):
            length = digest.length + 1 + option.candidate.length
            if len(digest.lines) < line_count and length <= max_chars and _can_follow(digest, option.candidate):
                extended = _append_line(digest, option, score, values)
                key = len(extended.lines), length // _LENGTH_BUCKET
                if key not in beam or extended.score > beam[key].score:
                    beam[key] = extended
    return max(beam.values(), key=lambda digest: (bool(digest.lines), digest.score))


def is_safe_first_line(option: Option, values: TermValues, min_retained_share: float) -> bool:
    """Return whether a first line has a subject, a low risk, no unresolved reference and the headline's news.

    It must keep `min_retained_share` of the value of the headline's terms that its sentence has.
    """
    line = option.candidate
    sentence_entries = set().union(*(phrase.entries for phrase in option.phrases))
    retained, available = (sum(values.headline[e] for e in sorted(each)) for each in (line.entries, sentence_entries))
    has_news = not available or retained >= max(_MIN_HEADLINE_SHARE, min_retained_share * available)
    return (
        has_news
        and line.has_subject
        and option.sentence_score >= _MIN_SENTENCE_SCORE
        and line.risk <= _MAX_FIRST_LINE_RISK
        and not _count_unresolved(Digest(), option, values)
    )


def compute_deleted_share(option: Option) -> float:
    """Return the share of characters that the line of `option` deletes, from its sentence's start to its root."""
    phrases, line = option.phrases, option.candidate
    return 1 - sum(phrases[index].end - phrases[index].start for index in line.kept) / phrases[line.tree.root].end


def _prune_options(options: list[Option], values: TermValues) -> list[tuple[Option, float]]:
    """Return the best options of each tree and length in reading order, each with its context-free score."""
    buckets: dict[tuple[int, int, bool, int], list[tuple[Option, float]]] = {}
    for option in options:
        line, tree = option.candidate, option.candidate.tree
        score = _LINE_REWARD + line.score + option.root_score - _RISK_WEIGHT * line.risk
        score += option.sentence_score * (_FIRST_SENTENCE_WEIGHT if tree.is_lead else 1)
        score -= _NO_SUBJECT_COST * (1 + tree.is_lead) * (not line.has_subject)
        score -= _SHORT_LINE_COST * max(0, _SHORT_LINE_CHARS - line.length)
        score -= _CUT_COST * sum(right - left > 1 for left, right in pairwise([-1, *line.kept]))
        score -= _DELETION_WEIGHT * compute_deleted_share(option)
        if tree.is_lead:
            score += _HEADLINE_WEIGHT * sum(values.headline[entry] for entry in sorted(line.entries))
        key = tree.block_sentence, tree.root, tree.is_lead, line.length // _LENGTH_BUCKET
        buckets.setdefault(key, []).append((option, score))
    return [
        scored
        for key in sorted(buckets)
        for scored in sorted(buckets[key], key=lambda scored: -scored[1])[:_CANDIDATES_PER_BUCKET]
    ]


def _can_follow(digest: Digest, line: Candidate) -> bool:
    if line.tree.is_lead or not digest.lines:
        return line.tree.is_lead == (digest.length < 0)
    previous = digest.lines[-1]
    if previous.candidate.tree.block_sentence != line.tree.block_sentence:
        return True
    # Two lines of one sentence can share only a subject.
    shared = [index for index in line.kept if index <= previous.candidate.tree.root]
    return previous.candidate.tree.root < line.tree.root and (not shared or is_subject(previous.phrases[shared[-1]]))


def _append_line(digest: Digest, option: Option, score: float, values: TermValues) -> Digest:
    line = option.candidate
    new = sorted(line.entries - digest.entries)
    unresolved_count = _count_unresolved(digest, option, values)
    score += _VALUE_WEIGHT * sum(values.value[entry] for entry in new) - _UNRESOLVED_COST * unresolved_count
    score -= _REPETITION_WEIGHT * (1 - len(new) / max(len(line.entries), 1)) ** 2
    if not line.tree.is_lead:
        sentence = line.tree.block_sentence
        score -= _SKIP_WEIGHT * math.log(max(1, sentence - digest.last_sentence))
        skipped_count = sum(values.first_sentence[entry] < sentence and not values.headline[entry] for entry in new)
        score -= _SKIPPED_TERM_WEIGHT * skipped_count / max(len(line.entries), 1)
    return Digest(
        digest.score + score,
        (*digest.lines, option),
        digest.length + 1 + line.length,
        digest.entries | line.entries,
        digest.unresolved_count + unresolved_count,
        line.tree.block_sentence,
    )


def _count_unresolved(digest: Digest, option: Option, values: TermValues) -> int:
    """Count the references in a line that the headline and the lines of `digest` do not explain."""
    line, phrases = option.candidate, option.phrases
    sentence = line.tree.block_sentence

    def is_known(entry: int) -> bool:
        return entry in digest.entries or values.headline[entry] > 0

    gap = sentence - digest.lines[-1].candidate.tree.block_sentence if digest.lines else None
    count = int(not line.has_subject and digest.length > 0 and (gap is None or gap > 1))
    count += not line.has_subject and not phrases[line.tree.root].is_predicate and not line.tree.is_lead
    for index in line.anaphors:
        # この地震 is clear once 地震 is known.
        entries = phrases[index].entries or phrases[min(index + 1, line.tree.root)].entries
        is_definite = phrases[index].text == "この" and bool(entries) and all(map(is_known, entries))
        follows_antecedent = gap == 1 and phrases[index].text.startswith(("同社", "同氏", "同市", "同県", "同校"))
        count += not (digest.length > 0 and (is_definite or follows_antecedent))
    for position, index in enumerate(line.kept):
        phrase = phrases[index]
        is_modified = position > 0 and line.tree.parents[line.kept[position - 1]] == index
        is_person = _GENERIC_NOUN.fullmatch(phrase.head.surface) or any(w.detail == "人名" for w in phrase.words)
        if not is_modified and (is_person or (is_subject(phrase) and len(phrase.entries) <= 2)):
            count += any(values.first_sentence[entry] < sentence and not is_known(entry) for entry in phrase.entries)
        # A subject or object of one noun that lost its modifier, as 労働組合は from 丸越の労働組合は.
        lost_modifier = index > 0 and line.tree.parents[index - 1] == index and index - 1 not in line.kept
        if lost_modifier and (is_subject(phrase) or phrase.tail.endswith("を")) and len(phrase.entries) <= 2:
            is_named = "「" in phrase.text or any(word.minor == "固有名詞" for word in phrase.words)
            count += not is_named and not (digest.length > 0 and all(map(is_known, phrase.entries)))
    return count
