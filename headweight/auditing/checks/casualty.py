"""People with another outcome than the body gives them: 4人死亡 for 4人がけが, or 2人死亡 where one of two died."""

from collections.abc import Iterator

from headweight.auditing.claims import Claim, get_body_mentions, get_claims
from headweight.auditing.context import AuditContext, Body, Span, memoize_per_context
from headweight.auditing.finding import Check, Finding
from headweight.text.casualties import OUTCOME_PATTERN, Group, parse_casualties


def find(context: AuditContext) -> Iterator[Finding]:
    if not OUTCOME_PATTERN.search(context.line):
        return
    claims = {claim.mention.span: claim for claim in get_claims(context)}
    for group in parse_casualties(context.line, [claim.mention for claim in claims.values()]):
        if len(group.outcomes) != 1 or (outcome := str(group.outcomes[0].lastgroup)) in ("casualty", "rescued"):
            continue
        if group.counts:
            # In 5人が流され4人死亡, the outcome is that of the last number only.
            counts = group.counts if group.outcomes[0].start() < group.counts[0].span[0] else group.counts[-1:]
            stated = (claim for count in counts if (claim := claims[count.span]).body_spans)
            yield from filter(None, (_check_count(context, group, claim, outcome) for claim in stated))
        elif len(group.persons) == 1 and (finding := _check_person(context, group, outcome)):
            yield finding


@memoize_per_context
def _get_body_groups(body: Body) -> list[Group]:
    return parse_casualties(body.text, get_body_mentions(body))


def _check_count(context: AuditContext, group: Group, claim: Claim, outcome: str) -> Finding | None:
    """Return a finding if the body states the number of `claim`, but only of people with another outcome."""
    text, spans = context.body.text, set(claim.body_spans)
    if any(text.startswith(("が" + group.outcomes[0][0], group.outcomes[0][0]), end) for _, end in spans):
        return None
    with_outcome = [other for other in _get_body_groups(context.body) if other.has_outcome(outcome)]
    counted = [other for other in _get_body_groups(context.body) if any(c.span in spans for c in other.counts)]
    sizes = [other.size for other in with_outcome]
    may_be_total = len(sizes) > 1 and sum(set(sizes) if max(sizes) > 1 else sizes) >= claim.low > max(sizes)
    # An outcome with no people may be that of people in an earlier sentence: いずれも死亡が確認された.
    if 0 in sizes or may_be_total or any(claim.low <= size <= claim.high for size in sizes):
        return None
    if any(other.has_outcome(outcome) for other in counted):
        return None
    if not (conflicting := [other for other in counted if other.outcomes]):
        return None
    if not with_outcome:
        return _report_outcome(context, group, conflicting[0])
    counts = {count.amount.value: count.span for other in with_outcome for count in other.counts}
    body_span = next(iter(counts.values()), with_outcome[0].outcomes[0].span())
    return context.make_finding("casualty", claim.mention.span, body_span, {}, len(counts) == len(set(sizes)) == 1)


def _check_person(context: AuditContext, group: Group, outcome: str) -> Finding | None:
    """Return a finding if the body gives the group's one person another outcome, and this outcome to someone else."""
    person = group.persons[0][0]
    with_outcome = [other for other in _get_body_groups(context.body) if other.has_outcome(outcome)]
    named = [other for other in _get_body_groups(context.body) if any(each[0] == person for each in other.persons)]
    is_ambiguous = any(other.counts or not other.persons for other in with_outcome)
    is_ambiguous = is_ambiguous or any(other.has_outcome(outcome) for other in named)
    conflicting = [other for other in named if any(each.lastgroup != "rescued" for each in other.outcomes)]
    return (
        _report_outcome(context, group, conflicting[0]) if conflicting and with_outcome and not is_ambiguous else None
    )


def _report_outcome(context: AuditContext, group: Group, stated: Group) -> Finding:
    body_span: Span = stated.outcomes[-1].span()
    return context.make_finding("casualty", group.outcomes[0].span(), body_span, {}, len(stated.outcomes) == 1)


CHECK = Check(
    "casualty",
    find,
    label={"ja": "死傷者の内訳", "en": "Casualties"},
    message={
        "ja": "「{text}」は、本文の死傷者の内訳と合いません",
        "en": "the body gives these people another outcome: {text}",
    },
    log_odds=1.5,
    in_captions=lambda features: True,
)
