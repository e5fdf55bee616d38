"""Another stage than the body reports: 逮捕 for 書類送検, 決定 for 検討. The words are in `text/words/stages.txt`."""

from collections.abc import Iterator

from headweight.auditing.context import AuditContext
from headweight.auditing.contrasts import CONTRAST_FEATURES, find_contrasts
from headweight.auditing.finding import Check, Finding


def find(context: AuditContext) -> Iterator[Finding]:
    return find_contrasts(context, "stage", "stages")


CHECK = Check(
    "stage",
    find,
    label={"ja": "段階・程度", "en": "Stage"},
    message={"ja": "「{text}」は本文と段階や程度が違います", "en": "the body reports another stage than {text}"},
    features=CONTRAST_FEATURES,
)
