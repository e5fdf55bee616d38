"""A character typed for one that looks like it: the kanji 二 in 二ンニク, the kana カ in 協カ."""

import re
from collections.abc import Iterator

from headweight.auditing.alignment import find_closest_sentence
from headweight.auditing.context import AuditContext, Span
from headweight.auditing.finding import Check, Finding
from headweight.text.dictionary import lookup_word

_PAIRS = (
    "二ニ 力カ 工エ 口ロ 卜ト 夕タ 八ハ 一ー 才オ 千チ 三ミ へヘ べベ ぺペ りリ ソン シツ 0o 1l "
    "未末 士土 鳥烏 己已 日曰 萩荻 微徴 候侯 壁璧 治冶 幣弊 績積 遣遺 憶億"
)
_TWINS = {pair[side]: pair[1 - side] for pair in _PAIRS.split() for side in (0, 1)}
_AMOUNT = re.compile("[0-9.,]+憶(?:[0-9,千]+万)?")
_HAS_TWIN = re.compile(f"[{''.join(_TWINS)}]")
_SCRIPTS = [re.compile(f"[{characters}]+") for characters in ("ァ-ー", "一-鿿", "ぁ-ん", "a-z", "0-9")]
_SCRIPT_OF = {twin: next(script for script in _SCRIPTS if script.match(twin)) for twin in _TWINS}


def find(context: AuditContext) -> Iterator[Finding]:
    line = context.line
    text = context.body.text
    for index in map(re.Match.start, _HAS_TWIN.finditer(line)):
        twin = _TWINS[line[index]]
        if line[index] == "憶" and (amount := _AMOUNT.search(line, max(index - 6, 0))) and amount.start() < index:
            spans = context.body.find_spans(amount[0].replace("憶", "億"))
            yield context.make_finding("lookalike", amount.span(), spans[0] if spans else None, {})
            continue
        if (span := _find_mixed_script_word(context, index, twin)) is not None:
            corrected = line[span[0] : index] + twin + line[index + 1 : span[1]]
            evidence = next(iter(context.body.find_spans(corrected)), None) or find_closest_sentence(context)
            yield context.make_finding("lookalike", span, evidence, {}, corrected)
            continue
        if twin not in text:
            continue
        for start, end in _find_corrected_runs(line, index, twin):
            corrected = line[start:index] + twin + line[index + 1 : end]
            if (
                (found := text.find(corrected)) >= 0
                and line[start:end] not in text
                and _is_typo(context, index, corrected)
            ):
                yield context.make_finding("lookalike", (start, end), (found, found + len(corrected)), {})
                break


def _find_mixed_script_word(context: AuditContext, index: int, twin: str) -> Span | None:
    """Return the span of a dictionary word in katakana that has a kanji at `index`: 夕イトル."""
    if not "ァ" <= twin < "一" <= context.line[index] or not (runs := _find_corrected_runs(context.line, index, twin)):
        return None
    start, end = runs[0]
    before, after = context.line[start:index], context.line[index + 1 : end]
    # Beside another kanji it may well be one: 協力スタッフ, 人口ゼロ.
    is_beside_kanji = (not before and context.line[index - 1 : index] >= "一") or (
        not after and context.line[end : end + 1] >= "一"
    )
    is_word = lookup_word(before + twin + after).readings and not any(
        lookup_word(part).readings for part in (before, after)
    )
    return (start, end) if is_word and not is_beside_kanji else None


def _find_corrected_runs(line: str, index: int, twin: str) -> list[Span]:
    """Return the run of one script that `twin` would be part of, then its pieces down to two kanji or four letters."""
    script = _SCRIPT_OF[twin]
    if not (script.match(line, index + 1) or (index and script.match(line, index - 1))):
        return []
    corrected = line[:index] + twin + line[index + 1 :]
    start, end = next(run.span() for run in script.finditer(corrected) if run.end() > index)
    shortest = 2 if twin >= "一" else min(4, max(end - start, 3))
    sizes = range(min(end - start, 8), shortest - 1, -1)
    return [
        (first, first + size)
        for size in sizes
        for first in range(max(start, index - size + 1), min(index, end - size) + 1)
    ]


def _is_typo(context: AuditContext, index: int, corrected: str) -> bool:
    """Return False if the character at `index` is a particle, or part of a word that the body or dictionary has."""
    word = next((word for word in context.words if word.start <= index < word.end), None)
    if word and len(word.text) > 1:
        return word.text not in context.body.text and not lookup_word(word.text).readings
    pair = context.line[index - 1 : index + 1]
    return not (context.line[index] in "へり" and (corrected[0] in "ヘリ" or corrected[-1] in "ヘリ")) and not (
        len(pair) == 2 and pair in context.body.text
    )


CHECK = Check(
    "lookalike",
    find,
    label={"ja": "似た文字", "en": "Look-alike"},
    message={"ja": "「{text}」に形の似た別の文字が入っています", "en": "a look-alike character: {text}"},
    log_odds=2.0,
    in_captions=lambda features: True,
)
