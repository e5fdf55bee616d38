"""Sentence boundaries, as offsets into the original text. docs/sentences.md gives the rules."""

import re
import unicodedata
from bisect import bisect_right
from itertools import pairwise

from headweight.text.line_breaks import find_wrap_positions

_STOPS = "。｡!！?？‼⁇⁈⁉"
_DOTS = ".．"
_EMOJI = "♪♡♥❤\U0001f300-\U0001faff"
_BRACKETS = [("「｢", "」｣"), ("(（", ")）"), ("『", "』"), ("【", "】"), ("“", "”"), (r"\[［", r"\]］")]
_BRACKETS += [("〈", "〉"), ("《", "》"), ("〔", "〕"), ("〝", "〟〞")]
_OPENERS = "".join(openers for openers, _ in _BRACKETS)
_CLOSERS = "".join(closers for _, closers in _BRACKETS)
_LOWER = "a-zａ-ｚ"
_LATIN = _LOWER + "A-ZＡ-Ｚ"
_URL = _LATIN + "0-9０-９/／#＃=＝&＆_＿"
_NUMERALS = "〇一二三四五六七八九十"
_JAPANESE = "ぁ-ヺー々一-鿿ｦ-ﾟ"
_MAX_NESTING = 3
_MAX_QUOTED_STOPS = 20

_CONTROLS = "\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f"
_INVISIBLE = _CONTROLS + "\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
_INVISIBLE += "\u3164\uffa0\ufff9-\ufffb\U000e0000-\U000e01ef"
_OTHER_BREAKS = "\r\v\f\x85\u2028\u2029"


def _build_bracket_pattern(openers: str, closers: str) -> str:
    """Match what follows an opener, up to its closer. Capped nesting keeps unclosed brackets linear."""
    plain = rf"[^{openers}{closers}\n]*+"
    inner = plain
    for _ in range(_MAX_NESTING - 2):
        inner = f"{plain}(?:[{openers}]{inner}[{closers}]{plain})*"
    plain = rf"[^{openers}{closers}\n。｡]*+"
    clause = f"{plain}(?:[{openers}]{inner}[{closers}]{plain})*"
    return f"(?>{clause}(?:[。｡]{clause}){{0,{_MAX_QUOTED_STOPS}}}[{closers}])"


# A particle cannot open a sentence, but のちに, はじめに, が、 and ところが can.
_PARTICLE = (
    "[、､,，をっ]|(?:[がで]|から)(?![ぁ-ん、､,，])|(?:[のはにへともや]|[にと][はも]|[とへで]の|から[のは])(?![ぁ-ん虫]|言[えい])"
    "|として|とい(?:う(?!の[もは]|こと[では]|わけ|か)|った)|など|[がはのにも][こそあ]の"
)
_SENTENCE_OPENING = "しかし|また|[こそ][のれ]|一方|同"
_INNER_MARKS = [
    f"[{_STOPS}]++(?={_PARTICLE})",
    rf"(?:(?<=[グﾞー]娘)|(?<=極み乙女)|(?<=君の名は))[。｡](?!\s|{_SENTENCE_OPENING})",
    f"(?<=[{_LATIN}])[!！](?=[{_JAPANESE}]|[ 　][{_LATIN}])(?!{_SENTENCE_OPENING})",  # Yahoo!ニュース
    f"(?<=[{_URL}])[!！?？](?=[{_URL}])",
    f"[{_DOTS}]{{2,}}+",
    f"(?<=[{_NUMERALS}])[{_DOTS}](?=[{_NUMERALS}])",
    f"(?<=[率割])[{_DOTS}](?=\\d)",  # 打率.301
    f"[{_DOTS}](?=[{_LOWER}]|{_PARTICLE})",  # 価格.com
    # A dot ends a sentence only after Japanese, or between English words.
    f"(?<![{_JAPANESE}{_CLOSERS}%％])(?!(?<=[{_LOWER}]{{4}}).[ 　][A-ZＡ-Ｚ])[{_DOTS}]",
    f"(?<![すたねよいうだんな])[{_EMOJI}]|[{_EMOJI}]++(?={_PARTICLE})",
]
_MARKS = _STOPS + _DOTS + _EMOJI
_PLAIN = rf"[^{_MARKS}{_OPENERS}\n]*+"
_ANY_BRACKETED = "|".join(f"[{pair[0]}](?:{_build_bracket_pattern(*pair)})?" for pair in _BRACKETS)
# Most full stops are decided by this one test: kanji or katakana follows, and no listed name precedes.
_SURE_END = "(?<![娘女は])。(?![ぁ-ん、､,，" + _STOPS + "])"
_QUOTED_SENTENCE = (
    rf"[「｢]{_build_bracket_pattern(*_BRACKETS[0])}(?<=[。｡{_DOTS}].)(?![{_MARKS}(（]|\s*+(?:[とっ]|{_PARTICLE}))"
)
_SENTENCE = re.compile(
    rf"(?=\S)(?:{_QUOTED_SENTENCE}|{_PLAIN}(?:(?!{_SURE_END})(?:{_ANY_BRACKETED}|{'|'.join(_INNER_MARKS)}){_PLAIN})*"
    rf"(?:[{_MARKS}][{_MARKS}{_CLOSERS}]*+(?:[(（][笑泣汗涙][)）][{_STOPS}]*+)?)?)"
)
ODD_CHARACTER = re.compile(f"[{_OTHER_BREAKS}{_INVISIBLE}\u3099\u309a]")  # most texts have none
IGNORED = re.compile(f"[{_INVISIBLE}\u3099\u309a]|\r(?=\n)")
_DECOMPOSED_KANA = re.compile("[ぁ-ヺ][\u3099\u309a]")
OTHER_BREAK = re.compile(f"[{_OTHER_BREAKS}]")


def split_sentences(text: str) -> list[tuple[int, int]]:
    """Return each sentence's start and end, in order, trimmed, and covering every non-space character."""
    text = text.rstrip()
    if ODD_CHARACTER.search(text):
        starts = _find_starts_without_invisible(text)
    elif "\n" in text:
        starts = _find_starts_without_wraps(text)
    else:
        return [match.span() for match in _SENTENCE.finditer(text)]
    bounds = pairwise([len(text) - len(text.lstrip()), *starts[1:], len(text)])
    return [(start, start + len(text[start:end].rstrip())) for start, end in bounds]


def _find_starts_without_invisible(text: str) -> list[int]:
    """Find the sentence starts in a copy that has no invisible characters, and map them back."""
    ignored = [match.start() for match in IGNORED.finditer(text)]
    if ignored:
        # The mark stays behind the composed kana, to be dropped with the other ignored characters.
        text = _DECOMPOSED_KANA.sub(lambda kana: unicodedata.normalize("NFC", kana[0])[0] + kana[0][1], text)
    return _restore_offsets(
        _find_starts_without_wraps(OTHER_BREAK.sub("\n", _remove_positions(text, ignored))), ignored
    )


def _find_starts_without_wraps(text: str) -> list[int]:
    """Find the sentence starts in a copy that has no wraps, and map them back."""
    wraps = find_wrap_positions(text)
    return _restore_offsets([match.start() for match in _SENTENCE.finditer(_remove_positions(text, wraps))], wraps)


def _remove_positions(text: str, positions: list[int]) -> str:
    return "".join(text[after + 1 : to] for after, to in zip([-1, *positions], [*positions, len(text)], strict=True))


def _restore_offsets(offsets: list[int], removed: list[int]) -> list[int]:
    """Convert `offsets` in a copy of a text without the positions `removed` to offsets in the text itself."""
    gaps = [position - count for count, position in enumerate(removed)]
    return [offset + bisect_right(gaps, offset) for offset in offsets] if gaps else offsets
