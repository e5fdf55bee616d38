"""A headline that is too long for the other checks to read whole, such as a paragraph pasted into its field."""

from collections.abc import Iterator

from headweight.auditing.context import AuditContext
from headweight.auditing.context_builder import MAX_HEADLINE_LENGTH
from headweight.auditing.finding import Check, Finding


def find(context: AuditContext) -> Iterator[Finding]:
    if context.source[-1] < len(context.headline):
        yield Finding("length", context.source[-1], len(context.headline))


CHECK = Check(
    "length",
    find,
    label={"ja": "長すぎる見出し", "en": "Too long"},
    message={
        "ja": f"見出しが{MAX_HEADLINE_LENGTH}字を超えており、その先は照合していません",
        "en": f"the headline has over {MAX_HEADLINE_LENGTH} characters, and the rest is unchecked",
    },
    log_odds=4.0,
)
