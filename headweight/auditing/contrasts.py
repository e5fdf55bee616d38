"""Finds where a headline has one step of a contrast set and its body another. See `text/contrast_sets.py`."""

import re
from collections.abc import Iterator

from headweight.auditing.alignment import ALIGNMENT_FEATURES, Alignment, compare_alignments, get_word_spans
from headweight.auditing.claims import get_claims
from headweight.auditing.context import MAX_MATCHES, AuditContext, Body, Record, Span, memoize_per_context
from headweight.auditing.finding import SURE, Finding
from headweight.text.contrast_sets import ContrastMatch, ContrastSet, ContrastWord, Occurrence, load_contrast_index
from headweight.text.modality import has_later_negation, is_hedged, is_negated, match_hedge
from headweight.text.quantities import CALENDAR_UNITS
from headweight.text.tagger import Kind

CONTRAST_FEATURES = (
    f"{ALIGNMENT_FEATURES} "
    "support_hedged number_conflicts word_absent synonym_found kanji_in_body conflict_in_headline in_story "
    "conflict_in_story written= vague both_steps_written negated supported_in_other_set "
    "conflict_later_negation later_negation one_conflicting_step quoted conflict_hedged hedged one_character "
    "later_step next_step shares_kanji clause_end set= stated="
)
_INFLECTION = re.compile("(?<=[一-鿿][ぁ-ん])(?:[っ]?[たて]|る)|(?<=[一-鿿][まがわっ])[りるたて]")


class Comparison(Record):
    """One headline word of a contrast set, and the body's words of that set."""

    contrast_set: ContrastSet
    match: ContrastMatch
    supporting: list[Span]
    conflicting: dict[Span, ContrastWord]
    headline_steps: set[int]


def find_contrasts(context: AuditContext, kind: str, list_name: str) -> Iterator[Finding]:
    """Yield a finding of `kind` for each headline word of the list `list_name` that the body conflicts with."""
    for comparison in get_comparisons(context):
        is_conflict = comparison.conflicting and comparison.contrast_set.list_name == list_name
        if is_conflict and (finding := _make_finding(context, kind, comparison)):
            yield finding


@memoize_per_context
def get_body_occurrences(body: Body) -> list[Occurrence]:
    return load_contrast_index().find_occurrences(body.text)


@memoize_per_context
def _get_lead_occurrences(body: Body) -> list[Occurrence]:
    return load_contrast_index().find_occurrences(body.text[: body.lead_end])


@memoize_per_context
def get_comparisons(context: AuditContext) -> list[Comparison]:
    index, body = load_contrast_index(), context.body
    occurrences = index.find_occurrences(context.line)
    comparisons = []
    for contrast_set in index.get_sets(occurrences):
        matches = contrast_set.select_matches(context.line, occurrences)
        if not (matches := [each for each in matches if not (each.word.is_vague or _is_in_name(context, each.span))]):
            continue
        steps = {match.word.step for match in matches}
        in_lead = contrast_set.select_matches(body.text, _get_lead_occurrences(body))
        for match in matches:
            # If the lead agrees, the rest of the body does not matter.
            supporting, conflicting = _partition_matches(context, contrast_set, match, in_lead)
            if len(matches) > 1 or conflicting or not supporting:
                in_body = contrast_set.select_matches(body.text, get_body_occurrences(body))
                supporting, conflicting = _partition_matches(context, contrast_set, match, in_body)
            comparisons.append(Comparison(contrast_set, match, supporting, conflicting, steps))
    return comparisons


def _is_in_name(context: AuditContext, span: Span) -> bool:
    start, end = span
    return any(
        word.start <= start and end <= word.end and len(word.text) > end - start
        for word in context.words
        if Kind.UNKNOWN <= word.kind <= Kind.NAME
    )


def _partition_matches(
    context: AuditContext, contrast_set: ContrastSet, match: ContrastMatch, in_body: list[ContrastMatch]
) -> tuple[list[Span], dict[Span, ContrastWord]]:
    """Split the body's matches into those that support the headline's `match` and those that conflict with it."""
    if all(other.word.step == match.word.step for other in in_body):
        return [other.span for other in in_body], {}
    negated = is_negated(context.line, match.span)
    supporting: list[Span] = []
    conflicting: dict[Span, ContrastWord] = {}
    for other in () if negated and contrast_set.step_count > 2 else in_body:
        is_same_step = other.word.step == match.word.step
        if negated == is_negated(context.body.text, other.span):
            if is_same_step:
                supporting.append(other.span)
            else:
                conflicting[other.span] = other.word
        elif not is_same_step and contrast_set.step_count == 2:
            supporting.append(other.span)  # 否決されず supports 可決.
    return supporting, conflicting


def _make_finding(context: AuditContext, kind: str, comparison: Comparison) -> Finding | None:
    line, text = context.line, context.body.text
    word, (start, end) = comparison.match.word, comparison.match.span
    contrast_set, supporting, conflicting = comparison.contrast_set, comparison.supporting, comparison.conflicting
    # A hedged word does not support a plain one: 鎮火に向けて.
    hedged = [] if is_hedged(line, end) else [span for span in supporting if match_hedge(text, span[1])]
    supporting = [span for span in supporting if span not in hedged] if len(hedged) < MAX_MATCHES else supporting
    alignments = compare_alignments(context, (start, end), supporting, list(conflicting))
    if not alignments.conflict_wins:
        return None
    body_span = alignments.conflict.span
    other = conflicting[body_span]
    comparisons = (each for each in get_comparisons(context) if each.contrast_set.list_name == contrast_set.list_name)
    terms = zip(context.words, get_word_spans(context), strict=True)
    features = alignments.features | {
        "support_hedged": bool(hedged),
        "number_conflicts": _is_number_attached(context, (start, end), body_span, supporting),
        "word_absent": word.text not in text,
        "synonym_found": not supporting and any(spans for term, spans in terms if term.start <= start < term.end),
        "kanji_in_body": 0.0 if supporting else _compute_kanji_share(word.text, other.text, text),
        "conflict_in_headline": other.text in line and not supporting,
        "in_story": any(word.text in headline for headline in context.get_story_headlines()),
        "conflict_in_story": any(other.text in headline for headline in context.get_story_headlines()),
        f"written={word.text}": not supporting,
        "vague": other.is_vague,
        "both_steps_written": other.step in comparison.headline_steps,
        "negated": is_negated(line, (start, end)),
        "supported_in_other_set": not supporting
        and any(c.supporting and c.match.span[0] == start for c in comparisons),
        "conflict_later_negation": has_later_negation(text, body_span[1]),
        "later_negation": has_later_negation(line, end),
        "one_conflicting_step": len({each.step for each in conflicting.values()}) == 1,
        "quoted": line.count("「", 0, start) > line.count("」", 0, start),
        "conflict_hedged": bool(match_hedge(text, body_span[1])),
        "hedged": is_hedged(line, end),
        "one_character": len(word.text) == 1 or len(other.text) == 1,
        "later_step": word.step > other.step,
        "next_step": abs(word.step - other.step) == 1,
        "shares_kanji": bool(set(word.text) & set(other.text)),
        "clause_end": line[end : end + 1] in ("", " ", "、"),
        f"set={contrast_set.name}": 1,
        f"stated={other.text}": 1,
    }
    is_goal = not (supporting or other.is_vague) and any(text.startswith("に向け", span[1]) for span in hedged)
    features[SURE] = (is_goal and alignments.conflict.in_lead) or _is_certain(kind, alignments.conflict, features)
    inflection = match[0] if (match := _INFLECTION.match(line, end)) else ""
    return context.make_finding(kind, (start, end + len(inflection)), body_span, features, not other.is_vague)


def _is_certain(kind: str, conflict: Alignment, features: dict[str, float]) -> bool:
    """Return whether the lead has the conflicting word in the very context of the headline's, which the body lacks."""
    if kind == "opposite" and features["number_conflicts"]:
        return True
    if not (features["absent"] and features["word_absent"] and conflict.in_lead):
        return False
    if kind == "title":
        return conflict.previous_word >= 0.5
    exceptions = ("one_character", "supported_in_other_set", "later_negation", "conflict_later_negation")
    return (
        kind == "opposite"
        and conflict.coverage > 0.8
        and conflict.proximity > 0.4
        and not any(map(features.get, exceptions))
    )


def _is_number_attached(context: AuditContext, span: Span, conflict: Span, supporting: list[Span]) -> bool:
    """Return whether the number beside `span` stands beside `conflict` in the body: 黒字117億円 for 117億円の赤字."""

    def is_beside(first: Span, second: Span) -> bool:
        return 0 <= max(first[0] - second[1], second[0] - first[1]) <= 1

    claims = (claim for claim in get_claims(context) if claim.mention.amount.unit not in CALENDAR_UNITS)
    numbers = [each for claim in claims if is_beside(claim.mention.span, span) for each in claim.body_spans]
    is_supported = any(is_beside(number, other) for number in numbers[:MAX_MATCHES] for other in supporting)
    return not is_supported and any(is_beside(number, conflict) for number in numbers)


def _compute_kanji_share(word: str, other: str, text: str) -> float:
    """Return the share that `text` has of the kanji in `word` but not in `other`, as 事情を聴く has 聴 of 聴取."""
    distinctive = [kanji for kanji in word if kanji >= "一" and kanji not in other]
    return sum(kanji in text for kanji in distinctive) / len(distinctive) if distinctive else 0.5
