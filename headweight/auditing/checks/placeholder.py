"""A placeholder left in: 観光客●万人, 〇〇さん, （仮）."""

import re
from collections.abc import Iterator

from headweight.auditing.alignment import find_closest_sentence
from headweight.auditing.context import AuditContext
from headweight.auditing.finding import Check, Finding

_MARKS = "[●○〇◯■□◆◇△×*?x_]"
_PLACEHOLDER = re.compile(
    f"〓+|[(\\[【<](?:仮|仮見出し|仮題|未定|要確認|確認中|差し替え|後送|tbd|todo)[)\\]】>]|仮見出し|ダミー見出し|見出し(?:未定|が?入る)"
    f"|(?<![0-9一-鿿ァ-ーa-z](?=[×*]))(?<![0-9一二三四五六七八九十a-z]){_MARKS}+(?=[万億兆人円件歳%]|[年月日時市町氏](?![一-鿿]))"
    "|(?<![0-9一二三四五六七八九十])[●○〇◯]{2,}(?=さん|氏|容疑者|被告|選手|社|市|町|県)|(?<![a-z])x{3,}(?![a-z])|●{2,}"
)
_MAY_MATCH = re.compile(f"{_MARKS[:-1]}〓仮未確替送t見]")  # several times faster


def find(context: AuditContext) -> Iterator[Finding]:
    for found in _PLACEHOLDER.finditer(context.line) if _MAY_MATCH.search(context.line) else ():
        # A body that has it too means it, as in a working title. A single ? before a word is punctuation.
        if found[0] not in context.body.text and found[0] not in ("?", "x") and not _is_teaser(context.line, found):
            yield context.make_finding("placeholder", found.span(), find_closest_sentence(context), {}, suggest=False)


def _is_teaser(line: str, found: re.Match[str]) -> bool:
    """Return whether the marks hide a word on purpose, as in 人気の理由は●●だった？"""
    return found[0][0] in "●○〇◯" and len(found[0]) > 1 and bool(re.search("[?!「]", line))


CHECK = Check(
    "placeholder",
    find,
    label={"ja": "仮の文字", "en": "Placeholder"},
    message={"ja": "「{text}」は仮の文字のままです", "en": "a placeholder is left in: {text}"},
    log_odds=3.0,
    in_captions=lambda features: True,
)
