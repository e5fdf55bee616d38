"""A weekday that its date does not fall on, by the calendar or by the body: 6月9日（土） for 6月9日（日）."""

from collections.abc import Iterator

from headweight.auditing.context import AuditContext, Body
from headweight.auditing.finding import Check, Finding
from headweight.text.dates import MAX_CONTEXT_LENGTH, WEEKDAYS, find_dated_weekdays, list_possible_weekdays


def find(context: AuditContext) -> Iterator[Finding]:
    body = context.body
    for dated in find_dated_weekdays(context.line):
        stated = [
            other
            for other in find_dated_weekdays(body.text)
            if other.day == dated.day and (other.month == dated.month or None in (other.month, dated.month))
        ]
        possible = list_possible_weekdays(dated, body.text[:MAX_CONTEXT_LENGTH] + context.line, body.published)
        # If the body agrees with a wrong weekday, both are wrong. If the calendar leaves a choice, the body decides.
        in_body = {other.weekday for other in stated}
        expected = in_body & possible or possible or in_body
        if expected and dated.weekday not in expected:
            evidence = next((other for other in stated if other.weekday in expected), None)
            # The replacement keeps the headline's way of writing the date.
            start, end = context.to_original_span((dated.start, dated.end))
            offset = context.source[dated.offset]
            corrected = (
                evidence
                and context.headline[start:offset] + WEEKDAYS[evidence.weekday] + context.headline[offset + 1 : end]
            )
            body_span = evidence and (evidence.start, evidence.end)
            yield context.make_finding("weekday", (dated.start, dated.end), body_span, {}, corrected or False)


def find_in_body(body: Body) -> Iterator[Finding]:
    for dated in find_dated_weekdays(body.text):
        before = body.text[max(dated.offset - MAX_CONTEXT_LENGTH, 0) : dated.offset]
        possible = list_possible_weekdays(dated, before, body.published)
        if possible and dated.weekday not in possible:
            start, end = body.to_original_span((dated.start, dated.end))
            yield Finding(
                "weekday", start, end, *body.original_sentences[body.get_sentence_index(dated.start)].tolist()
            )


CHECK = Check(
    "weekday",
    find,
    label={"ja": "曜日", "en": "Weekday"},
    message={"ja": "「{text}」は日付と曜日が合いません", "en": "the weekday does not match the date: {text}"},
    log_odds=3.0,
    in_captions=lambda features: True,
    find_in_body=find_in_body,
)
