"""Distinguishes hard wraps from intended line breaks."""

import re
from collections import Counter
from itertools import accumulate, pairwise

BULLETS = "・･■□◆◇●○◎▼▽▲△▶►★☆※•"

_MARKED = re.compile(rf"\s|[{BULLETS}【]|[-－*＊]\s|[—―─]{{2}}|\d\d?[.．)）](?!\d)|[①-⑳]|https?:|ｈｔｔｐ")
_SINGLE_BREAK = re.compile(r"\n(?<=[^\n]\n)[^\n]")  # A break beside an empty line is never a wrap.
_ENDINGS = tuple("。｡.．!！?？")
_CLOSERS = tuple("」｣』)）】")
_CANNOT_END = tuple("、､,，をの「｢『(（")
_OPENER = re.compile("[「｢(（]")
_HYPHENATED = re.compile(r"\w[-－]\w")
_CANNOT_START = re.compile(
    "[、､,，。｡」｣』)）ーｰ々をんぁぃぅぇぉっゃゅょァィゥェォッャュョンｧ-ｯﾝﾞﾟ]|[がのはにへとでも](?![ぁ-ん、､])"
)
_ONE_SCRIPT = re.compile("[一-鿿]{2}|[ァ-ーｦ-ﾟ]{2}|.[ぁ-ん]")
_POLITE_ENDINGS = ("です", "ます", "でした", "ました", "ません")


def find_wrap_positions(text: str) -> list[int]:
    """Return the offsets of the line feeds that only wrap a line."""
    if not _SINGLE_BREAK.search(text):
        return []
    lines = text.split("\n")
    full = _find_full_lines(list(map(len, lines)), slack=2)
    # CP932 spends one byte on a half-width character and two on a full-width one.
    full |= _find_full_lines(list(map(len, text.encode("cp932", "replace").split(b"\n"))), slack=4)
    trimmed = list(map(str.rstrip, lines))
    breaks = [index for index, (line, following) in enumerate(pairwise(trimmed)) if line and following]
    wrapped = sum(not trimmed[index].endswith(_ENDINGS + _CLOSERS) for index in full.intersection(breaks)) > 1
    has_paragraphs = any(not line or line.endswith(_ENDINGS) for line in trimmed[:-1])

    wraps: list[int] = []
    opening = ""  # the first character of the line as it was before wrapping
    for index in breaks:
        line, following = trimmed[index : index + 2]
        if not wraps or wraps[-1] != index - 1:
            opening = line[0]
        if line[-1] in "-－" and _HYPHENATED.match(line[-2:] + following[0]):
            is_wrap = True
        elif _MARKED.match(following):
            # ジェームス・ブラウン can wrap before its dot, but a list goes on with another item.
            in_list = opening in BULLETS and following[0] in BULLETS
            is_wrap = index in full and not in_list and (wrapped or (not has_paragraphs and opening not in BULLETS))
        elif index in full:
            is_wrap = wrapped or not has_paragraphs or not line.endswith(_CLOSERS) or _is_continued(line, following)
        else:
            is_wrap = opening not in BULLETS and (
                _is_continued(line, following)
                or (not wrapped and not has_paragraphs and _is_word_split(line, following))
            )
        if is_wrap:
            wraps.append(index)
    characters = list(accumulate(map(len, lines)))
    return [characters[index] + index for index in wraps]


def _find_full_lines(widths: list[int], slack: int) -> set[int]:
    """Return the indices of the `widths` that reach the right margin. `slack` allows for kinsoku and unbroken words."""
    margin = max(widths)
    counts = Counter(filter(None, widths))
    usual = max(counts, key=counts.__getitem__)
    # A few lines, such as a URL or the title, may have been left longer than the margin.
    if counts[usual] >= 3 and counts[usual] >= 3 * sum(width > usual for width in widths):
        margin = usual
    least = margin - min(slack, margin // 3) - margin // 12
    return {index for index, width in enumerate(widths) if width >= least}


def _is_continued(line: str, following: str) -> bool:
    """Return whether the wording shows that the sentence of `line` continues in `following`."""
    if _OPENER.search(line) and _count_open_brackets(line) > 0 > _count_open_brackets(following):
        return True
    if line.endswith(_ENDINGS):
        return False
    if line.endswith(_CANNOT_END) or _CANNOT_START.match(following):
        return True
    return line[-1].isalnum() and _has_full_stop(line) and _has_full_stop(following)


def _is_word_split(line: str, following: str) -> bool:
    return not line.endswith(_POLITE_ENDINGS) and bool(_ONE_SCRIPT.match(line[-1] + following[0]))


def _count_open_brackets(line: str) -> int:
    return sum(map(line.count, "「｢(（")) - sum(map(line.count, "」｣)）"))


def _has_full_stop(line: str) -> bool:
    return "。" in line or "｡" in line
