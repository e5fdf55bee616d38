"""The opposite of what the body says: 可決 for 否決, ▲2.5% for a rise. The words are in `text/words/opposites.txt`."""

from collections.abc import Iterator

from headweight.auditing.context import AuditContext
from headweight.auditing.contrasts import CONTRAST_FEATURES, find_contrasts
from headweight.auditing.finding import Check, Finding


def find(context: AuditContext) -> Iterator[Finding]:
    return find_contrasts(context, "opposite", "opposites")


CHECK = Check(
    "opposite",
    find,
    label={"ja": "意味が逆", "en": "Opposite"},
    message={"ja": "「{text}」は本文と逆の意味です", "en": "the body says the opposite of {text}"},
    features=CONTRAST_FEATURES,
)
