"""Finds the best subtrees of a sentence's dependency tree, by a knapsack over lengths. Each is a candidate line."""

import math
import re
from typing import NamedTuple

from headweight.summaries.compression.constraints import is_clause, is_required, is_subject, loses_conjunct, loses_scope
from headweight.summaries.compression.deletions import Tree
from headweight.summaries.compression.endings import Rewrite, rewrite_inner
from headweight.summaries.compression.phrases import Phrase
from headweight.summaries.compression.term_values import TermValues

# A phrase that refers to something earlier.
_ANAPHOR = re.compile(
    "[こそあ]の(?!ほど|たび|[春夏秋冬])|[こそ]れ(?!ぞれ|まで|から)|[こそ](?:こ|ちら|んな|うした|ういう)|彼|翌|前[者日]|後者|両(?!親|立|手|足|方)|残[りる]"
    "|同(?![時士盟意性僚居行期窓一級率点じ])|いずれ|当時|当該|先[記述]|前[記述]|うち|[ほ他]か?[のに]|[以上下][記下]の|[2二]人(?:[はと]|の)"
    "|氏[のはが]|別に|今回|(?:記事|説明|調査|発表)(?:では|によ)|最初の|もっとも$"
)
# A phrase that explains the previous sentence, or is about the writer, the reader or the page.
_CONTEXT_BOUND = re.compile(
    "^(?:私|わたし|僕|俺|筆者|我々|あなた|皆さん|みなさん|ぜひ|こう|そう)|(?:から|ため|わけ)(?:だ|です|である|だった)$|んです$|[るたな]んだ$"
    "|紹介(?:し(?:ます|たい|よう)|する$)|いただ[きい]|思(?:う|います)$|だろう$|でしょう$|てみ(?:た|ました)$|を受けた$|^(?:報道した|報じた|伝えた|伝えている)$"
    "|^(?:以下|次)の(?:ような|ように)?$|^(?:通り|とおり)$|^(?:通り|とおり)[だで]|というもの(?:だ|です|である)$|とも報じ"
)
_KEEP_WEIGHT = 0.25  # keeping a phrase that the references delete is a smaller error than the reverse
_ANAPHOR_COST = 2.0
_HEADLINE_WEIGHT = 4.0
_DANGLING_RISK = 0.5
_LOST_SUBJECT_RISK = 0.4
_BARE_NOUN_RISK = 0.3
_LENGTH_BUCKET = 4
_PER_BUCKET = 2

_Option = tuple[float, int, int]  # score, length, and a bit for each kept phrase


class Candidate(NamedTuple):
    """A possible line."""

    tree: Tree
    kept: list[int]  # phrase indices, of which the last is the root
    ending: Rewrite
    length: int
    score: float  # the weighted log probability of its deletions
    risk: float  # the probability that a deleted phrase was needed, or that a kept one lost its parent
    entries: frozenset[int]
    has_subject: bool
    anaphors: list[int]  # the kept phrases whose antecedent is not in the line


def find_candidates(
    phrases: list[Phrase], tree: Tree, ending: Rewrite, keep_logits: list[float], values: TermValues
) -> list[Candidate]:
    """Return the best subtrees of each length up to `tree.max_chars` that satisfy the constraints.

    Args:
        phrases: The sentence.
        tree: The phrases that the line can use.
        ending: The rewrite of the root.
        keep_logits: For each phrase, the log odds that it is kept if its parent is.
        values: A first line is rewarded for the terms of the headline.
    """
    keep_probabilities = [
        1.0 if is_required(phrases, tree.parents, index) else 1 / (1 + math.exp(-keep_logits[index]))
        for index in range(tree.root)
    ]
    tables: list[list[_Option]] = []
    for index, phrase in enumerate(phrases[: tree.root + 1]):
        length = phrase.end - phrase.start + (ending if index == tree.root else rewrite_inner(phrase)).growth
        score = -_ANAPHOR_COST * bool(_ANAPHOR.match(phrase.text))
        score += _HEADLINE_WEIGHT * tree.is_lead * sum(values.headline[entry] for entry in sorted(phrase.entries))
        tables.append([(score, length, 1 << index)] if length <= tree.max_chars else [])
    for index, parent in enumerate(tree.parents):
        tables[parent] = _merge_options(tables[parent], tables[index], keep_probabilities[index], tree.max_chars)
    candidates = []
    for score, length, mask in tables[tree.root]:
        kept = [index for index in range(tree.root + 1) if mask >> index & 1]
        if not loses_scope(phrases, kept) and not loses_conjunct(phrases, tree.parents, kept):
            risk = _estimate_risk(phrases, tree, mask, keep_probabilities)
            entries = frozenset().union(*(phrases[index].entries for index in kept))
            has_subject = any(_is_main_subject(phrases, tree, index) for index in kept[:-1])
            if not has_subject and any(map(is_subject, phrases[: tree.root])):
                risk = 1 - (1 - risk) * (1 - _LOST_SUBJECT_RISK)
            anaphors = _find_anaphors(phrases, kept)
            candidates.append(Candidate(tree, kept, ending, length, score, risk, entries, has_subject, anaphors))
    return candidates


def _merge_options(parent: list[_Option], child: list[_Option], probability: float, max_chars: int) -> list[_Option]:
    """Return the best options for a parent, with or without a child's subtree that is kept with `probability`."""
    keep_score = _KEEP_WEIGHT * math.log(probability)
    options = [
        (score + child_score + keep_score, length + child_length, mask | child_mask)
        for score, length, mask in parent
        for child_score, child_length, child_mask in child
        if length + child_length <= max_chars
    ]
    if probability < 1:
        options += [(score + math.log1p(-probability), length, mask) for score, length, mask in parent]
    best: list[_Option] = []
    counts = [0] * (max_chars // _LENGTH_BUCKET + 1)
    for option in sorted(options, reverse=True):
        counts[option[1] // _LENGTH_BUCKET] += 1
        if counts[option[1] // _LENGTH_BUCKET] <= _PER_BUCKET:
            best.append(option)
    return best


def _estimate_risk(phrases: list[Phrase], tree: Tree, mask: int, keep_probabilities: list[float]) -> float:
    """Combine the parser's uncertainty with the model's confidence in each deletion."""
    safe = 1.0
    for index, phrase in enumerate(phrases[: tree.root]):
        on_kept = sum(p for parent, p in phrase.parent_probabilities.items() if mask >> min(parent, tree.root) & 1)
        if mask >> index & 1:
            is_conjunct = phrase.tail in ("と", "や", "の") and not phrase.is_predicate
            safe *= on_kept * (1 - _DANGLING_RISK * (is_conjunct and not mask >> index + 1 & 1))
        else:
            safe *= 1 - on_kept * keep_probabilities[index] ** 3
            if tree.parents[index] == index + 1 and mask >> index + 1 & 1 and _is_bare_noun(phrases[index + 1]):
                safe *= 1 - _BARE_NOUN_RISK
    return 1 - safe


def _is_main_subject(phrases: list[Phrase], tree: Tree, index: int) -> bool:
    """Return whether the phrase `index` is a subject or topic outside any clause that modifies a noun."""
    parent = tree.parents[index]
    while parent < tree.root and (
        is_clause(phrases[parent]) or phrases[parent].tail.endswith(("と", "ことが", "ことを"))
    ):
        parent = tree.parents[parent]
    return parent == tree.root and (is_subject(phrases[index]) or phrases[index].tail.endswith(("は", "も")))


def _is_bare_noun(phrase: Phrase) -> bool:
    """Return whether `phrase` is one common noun or number, which says little without its modifier."""
    return (
        not phrase.is_predicate
        and len(phrase.entries) <= 1
        and phrase.head.minor != "固有名詞"
        and "「" not in phrase.text
    )


def _find_anaphors(phrases: list[Phrase], kept: list[int]) -> list[int]:
    """Return the `kept` phrases that refer back, unless a whole preceding clause of their sentence is kept too."""
    return [
        index
        for position, index in enumerate(kept)
        if _CONTEXT_BOUND.search(phrases[index].text)
        or (
            _ANAPHOR.match(phrases[index].text)
            and not (position == index and any(p.is_predicate and p.has_comma for p in phrases[:index]))
        )
    ]
