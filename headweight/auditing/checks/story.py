"""A headline that seems to belong to another article. Every headline has this finding, with a risk from its fit."""

from collections.abc import Iterator

from headweight.auditing.context import AuditContext
from headweight.auditing.finding import STORY, SURE, Check, Finding
from headweight.text.tagger import Kind

_MIN_NOUNS = 3


def find(context: AuditContext) -> Iterator[Finding]:
    sentences = context.body.original_sentences[:1].tolist() or [[None, None]]
    nouns = [word for word in context.words if word.kind != Kind.PREDICATE]
    is_unrelated = len(nouns) >= _MIN_NOUNS and not any(word.match_type for word in nouns)
    start, end = sentences[0]
    yield Finding(STORY, 0, len(context.headline), start, end, None, {SURE: is_unrelated})


CHECK = Check(
    STORY,
    find,
    label={"ja": "記事と不一致", "en": "Another story"},
    message={
        "ja": "見出しの内容が本文にほとんどなく、別の記事の見出しかもしれません",
        "en": "little of this headline is in the body; it may belong to another article",
    },
    log_odds=0.4,
    features=SURE,  # its risk comes from the features of the whole headline
)
