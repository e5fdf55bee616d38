"""Folding: one spelling for each character, so that texts can be compared as arrays of code points."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from headweight.base.arrays import Array, compute_offsets
from headweight.base.jit import compile_kernel, register_jit_helper
from headweight.text.normalize import normalize

SYMBOL, HIRAGANA, KATAKANA, KANJI, LETTER, DIGIT = range(6)
_UNSEEN = 0
_DROPPED = -1
_DROPPED_DOT = -2
_VOICED_MARK = 0x3099
_HALF_VOICED_MARK = 0x309A
_U, _VU, _SPACE, _DOT = map(ord, "ウヴ ・")
_KANJI_DIGITS = tuple(map(ord, "〇一二三四五六七八九十"))
# Old and variant forms of kanji, which names keep, each followed by its usual form.
_KANJI_FORMS = (
    "髙高﨑崎嵜崎𠮷吉邊辺邉辺齋斎齊斉澤沢濱浜濵浜廣広國国櫻桜龍竜瀧滝嶋島嶌島冨富德徳惠恵榮栄眞真條条關関藝芸學学會会"
    "實実壽寿黑黒淺浅圓円萬万與与彌弥禮礼來来亞亜嶽岳藏蔵豐豊應応檜桧曾曽槇槙栁柳桒桑舘館瀨瀬增増橫横寬寛鐵鉄顯顕驛駅"
    "諫諌辯弁縣県鹽塩靜静穗穂傳伝將将繩縄戶戸黃黄靑青齒歯龜亀麥麦渕淵吳呉"
    # Text that is copied from a PDF has CJK radicals for these kanji, and NFKC maps only the Kangxi radicals.
    "⺌小⺒巳⺜日⺝月⺠民⺧牛⺩王⺫目⺬示⺮竹⺯糸⺶羊⺼肉⺽臼⻁虎⻃西⻄西⻆角⻊足⻑長⻗雨⻘青⻝食⻡首⻣骨⻤鬼⻨麦⻩黄⻫斉⻭歯⻯竜⻱亀⻲亀"
)
_ALIKE = str.maketrans("ヶヵ〜―‐−" + _KANJI_FORMS[::2], "ケカ~---" + _KANJI_FORMS[1::2], " ・")
# A table from code point to folded code point, filled on demand.
_FOLDED = np.zeros(0x110000, np.int32)


class FoldedTexts(NamedTuple):
    """Concatenated texts. `starts` has the offset of each in `code`, and `source_starts` the same before folding."""

    starts: Array
    code: Array
    source: Array  # each character's offset in the concatenated original texts
    source_starts: Array


def fold(texts: list[str]) -> FoldedTexts:
    """Return `texts` normalized and in lower case, without spaces, middle dots or invisible characters."""
    written = np.frombuffer("".join(texts).encode("utf-32-le"), np.int32)
    code = _FOLDED.take(written)
    if not code.all():
        unseen = np.unique(written[code == _UNSEEN]).tolist()
        _FOLDED[unseen] = list(map(_fold_code_point, unseen, normalize(list(map(chr, unseen)))))
        code = _FOLDED.take(written)
    source_starts = compute_offsets(np.fromiter(map(len, texts), np.int64, len(texts)))
    return FoldedTexts(*_compact_code_points(code, source_starts), source_starts)


def fold_strings(texts: list[str]) -> list[str]:
    """Return the result of `fold` as strings."""
    text = fold(texts)
    whole = decode_code_points(text.code)
    return [whole[start:end] for start, end in pairwise(text.starts.tolist())]


@lru_cache(maxsize=1 << 17)
def fold_word(word: str) -> str:
    """Fold a `word` that is already normalized, such as a term."""
    return word.lower().translate(_ALIKE)


def decode_code_points(code: Array) -> str:
    return code.tobytes().decode("utf-32-le")


@compile_kernel
def _compact_code_points(spelled: Array, source_starts: Array) -> tuple[Array, Array, Array]:
    """Remove the dropped characters and join voicing marks to their kana. Return `starts`, `code` and `source`."""
    starts = np.zeros(len(source_starts), np.int64)
    code = np.empty(len(spelled), np.int32)
    source = np.empty(len(spelled), np.int64)
    size = 0
    for text in range(len(starts) - 1):
        for i in range(source_starts[text], source_starts[text + 1]):
            follows = size > starts[text]
            after_gap = follows and source[size - 1] < i - 1
            if spelled[i] in (_VOICED_MARK, _HALF_VOICED_MARK):
                if follows and not after_gap:
                    # A voiced kana follows its plain form in Unicode, except ヴ.
                    code[size - 1] = _VU if code[size - 1] == _U else code[size - 1] + spelled[i] - _VOICED_MARK + 1
            elif spelled[i] > 0:
                # A separator between two digits stays: 震度5 3人 holds no 53, and 2・5倍 no 25.
                is_dot = after_gap and spelled[i - 1] == _DROPPED_DOT
                if after_gap and _is_digit(spelled[i], is_dot) and _is_digit(code[size - 1], is_dot):
                    code[size] = _DOT if is_dot else _SPACE
                    source[size] = source[size - 1] + 1
                    size += 1
                code[size] = spelled[i]
                source[size] = i
                size += 1
        starts[text + 1] = size
    return starts, code[:size], source[:size]


@register_jit_helper
def _is_digit(code: int, allow_kanji: bool) -> bool:
    return get_script(code) == DIGIT or (allow_kanji and code in _KANJI_DIGITS)


def _fold_code_point(code: int, normalized: str) -> int:
    if normalized == "・":
        return _DROPPED_DOT
    spelling = normalized.lower().translate(_ALIKE)
    return _DROPPED if not spelling else ord(spelling) if len(spelling) == 1 else code


@register_jit_helper
def get_script(code: int) -> int:
    if code >= 0x3400:
        return KANJI if code < 0xFB00 or code >= 0x20000 else SYMBOL
    if code >= 0x3041:
        return HIRAGANA if code < 0x30A0 else KATAKANA
    if 0x61 <= code <= 0x7A or 0xC0 <= code < 0x2000:
        return LETTER
    return DIGIT if 0x30 <= code <= 0x39 else KANJI if code == 0x3005 else SYMBOL
