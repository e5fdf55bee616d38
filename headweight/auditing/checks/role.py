"""Two parties in each other's role: 若葉が青葉を破る for the reverse, or 広島が昇格、京都は降格."""

import re
from collections.abc import Iterator
from itertools import combinations

from headweight.auditing.alignment import Aligner, get_word_spans
from headweight.auditing.context import AuditContext, HeadlineTerm, Record, Span
from headweight.auditing.finding import SURE, Check, Finding
from headweight.auditing.names import get_names
from headweight.text.names import classify_name
from headweight.text.tagger import Kind

# What may stand between a name and its particle: the rest of the name, a title, a bracket.
_REST = r"(?:[^ぁ-ん、。()「 ]|さん|ら(?=[がはをに])|たち|\([^()]{0,30}\)){0,16}?"
_PARTICLE = re.compile(
    f"{_REST}(?:(?P<subject>[がは])|(?P<object>を|に対|に(?!よ)|へ|との|戦)"
    "|(?P<source>から|より|によ[っりる])|[ぁ-ん、。 ]|$)"
)
_PASSIVE = re.compile("敗れ|敗北|負け|[完大惜惨]敗|屈[しす]|及ばず|[さわかたまら]れ|受け")
_ACTIVE = re.compile("破[りるっ]|下[しす]|降し|勝|制[しす]|抑え|零封|完封|かわ[しす]|[。]")
_MARKED = re.compile("(?:[ら側氏]|さん)?(?:[がはをに]|から|より|へ(?=[^ ]))")
_PLAIN_ROLES = re.compile("(?:氏|さん)?が[^ぁ-ん、 ]+(?:さん)?[をにと]")
_MAX_PARTIES = 5


class Party(Record):
    span: Span  # all of its name
    key: HeadlineTerm  # the rarest word of that, by which the body is searched
    body_spans: list[Span]
    is_name: bool
    agency: int  # in the headline


def find(context: AuditContext) -> Iterator[Finding]:
    for first, second in combinations(_find_parties(context), 2):
        if features := _compute_features(context, first, second):
            body_span = Aligner(context, first.span).find_best(second.body_spans).span
            swapped = context.swap_spans(first.span, second.span)
            yield context.make_finding("role", (first.span[0], second.span[1]), body_span, features, swapped)


def _find_parties(context: AuditContext) -> list[Party]:
    """Return the names that the body has, and the nouns that the headline marks as a subject or an object."""
    named = {name.word.start for name in get_names(context)}
    if len(named) < 2 and not _ACTIVE.search(context.line):
        return []
    compounds: list[list[tuple[HeadlineTerm, list[Span]]]] = []
    for word, body_spans in zip(context.words, get_word_spans(context), strict=True):
        if body_spans and Kind.NOUN <= word.kind <= Kind.NAME:
            if not compounds or compounds[-1][-1][0].end != word.start:
                compounds.append([])
            compounds[-1].append((word, body_spans))
    parties = []
    for compound in compounds:
        is_marked = _MARKED.match(context.line, compound[-1][0].end)
        name_terms = [(word, body_spans) for word, body_spans in compound if word.start in named]
        if name_terms or is_marked:
            key, body_spans = max(name_terms or compound, key=lambda part: part[0].rarity)
            span = (
                (compound[0][0].start, compound[-1][0].end)
                if is_marked
                else (name_terms[0][0].start, name_terms[-1][0].end)
            )
            parties.append(
                Party(span, key, body_spans, bool(name_terms), _get_agency(context.line, span[1], in_headline=True))
            )
    return parties[:_MAX_PARTIES]


def _compute_features(context: AuditContext, first: Party, second: Party) -> dict[str, float]:
    """Return the features of a swap of the two parties, or none if nothing points to one."""
    line = context.line
    between = line[first.span[1] : second.span[0]]
    both_names = first.is_name and second.is_name
    is_contest = bool(_ACTIVE.match(line, second.span[1]) or _ACTIVE.match(line, second.span[1] + 1))
    if not (both_names or is_contest):
        return {}
    same_category = classify_name(first.key.text) == classify_name(second.key.text) != "other"
    face_each_other = " " not in between and first.agency > 0 and (second.agency < 0 or is_contest)
    face_each_other |= " " not in between and first.agency * second.agency < 0
    is_parallel = both_names and between != "・" and (same_category or first.agency == second.agency != 0)
    if not (face_each_other or is_parallel):
        return {}
    direction = (first.agency > second.agency) - (first.agency < second.agency)
    body_agency = [
        direction * _compute_body_agency(context, party.body_spans) if direction else 0.0 for party in (first, second)
    ]
    reversal = body_agency[1] - body_agency[0]
    # Without a word on who acts, only two statements side by side can have their names swapped.
    if reversal <= 0 and not (
        face_each_other or first.agency == second.agency != 0 or (same_category and " " in between)
    ):
        return {}
    one = Aligner(context, first.span, second.span)
    other = Aligner(context, second.span, first.span)
    gains = (
        one.find_best(second.body_spans).proximity - one.find_best(first.body_spans).proximity,
        other.find_best(first.body_spans).proximity - other.find_best(second.body_spans).proximity,
    )
    if reversal <= 0 and sum(gains) <= 0:
        return {}
    in_one_sentence = face_each_other * direction * _compare_roles_in_sentence(context, first, second)
    return {
        "gain": max(sum(gains), -0.3),
        "both_gain": max(min(gains), 0.0),
        "parallel_gain": max(sum(gains), 0.0) * (not face_each_other),
        "reversal": reversal,
        "opposed": face_each_other,
        "opposed_reversal": face_each_other * reversal,
        "both_reversed": body_agency[1] > 0 > body_agency[0],
        "in_one_sentence": in_one_sentence,
        SURE: in_one_sentence > 0
        and body_agency[1] > 0 > body_agency[0]
        and bool(_PLAIN_ROLES.match(line, first.span[1]))
        and len(between) <= 3,
        "first_agency": body_agency[0],
        "second_agency": body_agency[1],
        "same_category": same_category,
        "both_names": both_names,
        "one_clause": " " not in between,
        "next_to_each_other": len(between) <= 3,
        "same_suffix": line[first.span[1]] == line[second.span[1] : second.span[1] + 1] > "ァ",
        "mention_count_gap": direction * (len(second.body_spans) - len(first.body_spans)) / 6,
        "mentioned_later": direction * (1 if second.body_spans[0] < first.body_spans[0] else -1),
        "contest": is_contest,
        "contest_reversal": reversal * is_contest,
    }


def _compare_roles_in_sentence(context: AuditContext, first: Party, second: Party) -> int:
    """Return 1 if the first sentence with both roles has `second` act on `first`, -1 for the reverse, and else 0."""
    body = context.body
    for start, end in first.body_spans:
        for other_start, other_end in second.body_spans:
            if body.get_sentence_index(start) == body.get_sentence_index(other_start):
                roles = _get_agency(body.text, end), _get_agency(body.text, other_end)
                if roles[0] * roles[1] < 0:
                    return roles[1]
    return 0


def _get_agency(text: str, end: int, in_headline: bool = False) -> int:
    """Return 1 if the name that ends at `end` acts or wins, -1 if it is acted on or loses, and else 0."""
    particle = _PARTICLE.match(text, end)
    if not particle:
        return 0
    role = particle.lastgroup or ("subject" if in_headline and particle[0].endswith("、") else None)
    if role is None:
        return 0
    limit = particle.end() + 40
    if in_headline and (space := text.find(" ", particle.end())) >= 0:
        limit = space
    passive = _PASSIVE.search(text, particle.end(), limit)
    is_passive = passive and not _ACTIVE.search(text, particle.end(), passive.start())
    if role == "source":
        return 1 if is_passive else -1
    return (1 if role == "subject" else -1) * (-1 if is_passive and not particle[0].endswith("を") else 1)


def _compute_body_agency(context: AuditContext, body_spans: list[Span]) -> float:
    """Return the mean agency of the mentions at `body_spans`, from -1 to 1. Earlier mentions weigh more."""
    votes = [(_get_agency(context.body.text, end), 200 / (200 + start)) for start, end in body_spans]
    return sum(vote * weight for vote, weight in votes) / (0.3 + sum(weight for vote, weight in votes if vote))


CHECK = Check(
    "role",
    find,
    label={"ja": "主客の逆転", "en": "Roles swapped"},
    message={
        "ja": "「{text}」は、本文と立場が入れ替わっています",
        "en": "the body has these the other way round: {text}",
    },
    log_odds=0.4,
    features=(
        "gain both_gain parallel_gain reversal opposed opposed_reversal both_reversed in_one_sentence "
        "first_agency second_agency same_category both_names one_clause next_to_each_other same_suffix "
        "mention_count_gap mentioned_later contest contest_reversal"
    ),
)
