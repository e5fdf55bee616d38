"""Removes text that is not part of the syntax of a sentence: datelines, brackets, outlets and connectives."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from headweight.base.arrays import Array, compute_offsets
from headweight.text.line_breaks import BULLETS
from headweight.text.morphemes import INVISIBLE, from_code_points, normalize_code_points, to_code_points

# Each pattern opens with a literal, which is many times faster to search for. Every sentence follows a line break.
_CONNECTIVE = (
    "(?:また(?![もたぐがは])|さらに(?!は)|更に(?!は)|そして|ただ(?=[ァ-ン内今実現])|加えて|そこで(?![はもの])|しかし(?:ながら)?|そんな(?:中|なか)(?=「)|ちなみに|ただし|特に(?![なはも問変異])|という(?:わけ|こと)で(?![はもすあ])|ところが|なお(?![もさすしか]))、?"
    "|だが(?![しっ])、?|(?:一方で?|他方で?|ただ|最後に|まず|もちろん|又|他|ほか|尚|しかも|さて|実は|特に|とくに|すると|実際|中でも|なかでも|そんな(?:中|なか|折)|[こそ]の(?:ほか|他)(?:にも)?|今回|このたび|この度|このほど)、"
)
_DATELINE = r"(?:【[^】\n]{1,30}】|\[[^]\n]{1,40}\]|〔[^〕\n]{1,40}〕)(?![のはがをにでとも])"
_OPENING = re.compile(rf"\n((?:[{BULLETS} ]|{_DATELINE})*+(?:{_CONNECTIVE})?)")
_EARLIER_COVERAGE = re.compile(
    r"\n((?:「[^\n]{1,80}」|以前|前回|先日)(?:の記事)?で?も?(?:ご?紹介|お伝え)した(?:ように|[と通]お?り)、)"
)
_BRACKETED = re.compile(r"\((?:[^()\n]|\([^()\n]*\))*\)")
_INSERT = re.compile(r"=[^=\n。「」]{1,50}=")
_FOOTNOTE = re.compile(r"\[\d{1,2}\](?=[。、\n])")
# A bracket that qualifies the statement, names a speaker or numbers a list is part of what is said.
_QUALIFYING = re.compile(
    "予定|見込|予想|推定|推計|暫定|速報値|未定|仮称|当時|疑い|容疑|除く|除き|のみ|限[るり定]|ない|税[別抜込]|想定|によ[るれ]|^.[1-9a-z].$"
)
_LOCALITY = re.compile("[県府市区町村]")
_SAME_LOCALITY = re.compile("同[県府市区町村]")
_CLOCK = re.compile(
    r"日(の?(?:日本時間)?(?:午前|午後|深?夜|早?朝|未明)?\d{1,2}時(?:\d{1,2}分|半)?(?:\d{1,2}秒)?"
    r"(?:(?:[ごこ]ろ|頃|すぎ|過ぎ|前)(?=、|に[^はもか])|(?=、)|(?<=分)(?=に[^はもか]))"
    r"|午[前後](?=、))(?!、(?:午[前後]|\d+[時日]))"
)
_SAME_DAY = re.compile("同日(?:付で|付の|午[前後])?[のに]?、?(?![まか])")
_ZONE = re.compile(r"現地時間の?(?<![ァ-ー一-鿿]現地時間の)(?<![ァ-ー一-鿿]現地時間)(?=\d+[年月日])")
# An hour that is the news stays in the line, and so must its zone.
_HOUR_IN_USE = r"(?:から|より|まで|現在|時点|の)"
_ZONE_OF_HOUR = re.compile(rf"(?<=[時分半])\([^()]*(?:日本時間[^()]*\d時|現地時間)[^()]*\)(?:{_HOUR_IN_USE})")
_DATE_AND_HOUR = re.compile(rf"[\d年月日]+(?:午[前後])?\d+時(?:\d+分|半)?{_HOUR_IN_USE}")
_ENDS_IN_REPORTING_VERB = re.compile("(?:と、?伝え|報じ|報道し)(?:た|ている|ました|ています)。?$")
_ACCORDING = re.compile("(?:によ(?:ると|れば|りますと)|が(?:報じ|伝え)たところでは)、?")
_RELAYED = re.compile("の(?:話|発表|説明|まとめ)として(?:伝え|報じ|紹介し)たところ(?=によ)")
# Two of a run of comments are sample enough.
_COMMENTS = re.compile("」「[^「」\\n]+」((?:「[^「」\\n]+」)+)(?=など|といった|と、|との声|という声)")
_RELAYING = re.compile("([^ぁ-ん、]{1,20})が、?")
_RUN_ON = 60
_PAST_VERB = re.compile("[しっれ]た")
_SOURCE = re.compile(
    r"(?:(?:[^ぁ-ん、「」\n]|[やとの]|及び|および){1,30}、){0,5}(?:[^、「」\nはをがに]|が(?=伝え|報じ)|に(?=かけての)){1,40}$"
)
_OUTLET = re.compile(
    "(?:新聞|通信社?|報道(?:機関)?|放送|テレビ|ニュース|スポーツ|メディア|[各同]紙|各社|タイムズ|新報|日報|電子版|オンライン|\\.com|オリコン|スポーツニッポン|日経BP社?|ITmedia|中継|Sponichi\\w*|[Nn]ews|NEWS\\d*|夕刊フジ|Times|Post|Online|ジャーナル|民報|新聞社"
    "|NHK|CNN|BBC|AFP|AP|[A-Z]NN|TBS|ロイター|朝日|読売|讀賣|毎日|産経|日経|時事|共同|報知|スポニチ|サンスポ|気象庁|気象台)"
    "(?:など|等|ほか|各社|の報道|の記事|の?(?:サイト|[^ぁ-ん、]{1,4}版|[朝夕]刊)|』|が(?:伝え|報じ)(?:る|た|ている)ところ)*(?:$|[、・やと](?!.*(?:側|氏|者|状)$))"
)
_PARTISAN = re.compile("国営|朝鮮中央|新華|週刊|一部")
_AUTHORITY = re.compile(
    "(?:警察|[都道府県]警|警視庁|署|消防(?:局|本部)?|海上保安[庁部]|[省庁市町村県]|会社|^調べ)(?:など|の調べ)*$"
)
_HEARSAY = re.compile(
    r"(?:という(?:ことです)?|疑い(?:がある|が持たれてい(?:る|ます))?|[み見]られ(?:る|ます|てい(?:る|ます)))。?$"
)
_OPENERS = np.array([ord(mark) for mark in "「『(“【〈《["])
_CLOSERS = np.array([ord(mark) for mark in "」』)”】〉》]"])
_BREAK = ord("\n")
_MIN_ALIAS_CHARS = 4  # with its brackets
_MIN_REMAINING_CHARS = 2  # a line break and a full stop


class Prose(NamedTuple):
    """Sentences without their asides, with a line break after each."""

    written: str
    normalized: str  # as the tokenizer reads it, character for character
    starts: Array  # of each sentence
    origin: Array  # each character's offset in its sentence
    depth: Array  # how many quotation marks and brackets are open before each character


def remove_asides(sentences: list[str]) -> Prose:
    """Return `sentences` without their asides. Text inside a quotation is left as it is."""
    written = to_code_points("\n".join(["", *sentences, ""]))
    normalized = normalize_code_points(written)
    breaks = compute_offsets(np.fromiter(map(len, sentences), np.int64) + 1)
    normalized[breaks] = _BREAK
    origin = np.arange(len(written)) - 1 - np.append(-1, breaks[:-1].repeat(np.diff(breaks)))
    indices = np.flatnonzero(normalized != INVISIBLE)
    # Brackets go first, since they stand between the words that the other patterns look for.
    for find in (_find_bracketed_asides, _find_verbal_asides):
        kept = np.ones(len(indices), np.bool_)
        codes = normalized[indices]
        depth = _compute_bracket_depth(codes)
        for start, end in find(from_code_points(codes)):
            if not depth[start]:
                kept[start:end] = False
        indices = indices[kept]
    # A sentence that is nothing but an aside stays as it is.
    indices = _restore_emptied_sentences(indices, breaks, normalized)
    indices = indices[1:]
    starts = np.searchsorted(indices, breaks, "right")
    return Prose(
        from_code_points(written[indices]),
        from_code_points(normalized[indices]),
        starts,
        origin[indices],
        _compute_bracket_depth(normalized[indices]),
    )


def _restore_emptied_sentences(indices: Array, breaks: Array, normalized: Array) -> Array:
    emptied = np.flatnonzero(np.diff(np.searchsorted(indices, breaks)) <= _MIN_REMAINING_CHARS)
    kept = np.zeros(len(normalized), np.bool_)
    kept[indices] = True
    for sentence in emptied.tolist():
        kept[breaks[sentence] : breaks[sentence + 1]] = True
    return np.flatnonzero(kept & (normalized != INVISIBLE))


def _compute_bracket_depth(codes: Array) -> Array:
    steps = np.zeros(max(int(codes.max(initial=0)), int(_CLOSERS.max())) + 1, np.int8)
    steps[_OPENERS] = 1
    steps[_CLOSERS] = -1
    step = steps[codes]
    running = step.cumsum(dtype=np.int32)
    breaks = np.flatnonzero(codes == _BREAK)
    before = np.append(0, running[breaks]).repeat(np.diff(breaks + 1, prepend=0, append=len(codes)))
    return running - step - before  # type: ignore[no-any-return]


def _find_bracketed_asides(text: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of brackets and =inserts= that neither qualify the statement nor are referred to later."""
    for found in (*_BRACKETED.finditer(text), *_INSERT.finditer(text)):
        start, end = found.span()
        names_speaker = text[start - 1] == "」" and text[end] in "。\n"
        parts_numbers = text[start - 1].isdigit() and text[end].isdigit()
        is_pointed_at = bool(_LOCALITY.search(found[0]) and _SAME_LOCALITY.search(text, end, text.index("\n", end)))
        # テレビ汐見(テレ汐) … テレ汐は
        is_pointed_at |= end - start > _MIN_ALIAS_CHARS and text.find(found[0][1:-1], end, text.index("\n", end)) > 0
        source, cites, _ = found[0].partition("によ")
        qualifies = _QUALIFYING.search(found[0].partition("以下")[0]) and not (cites and _is_outlet(source))
        # An insert with brackets of its own only lists ages or addresses.
        qualifies = qualifies and not (found[0][0] == "=" and "(" in found[0])
        if not (names_speaker or is_pointed_at or parts_numbers or qualifies or _ZONE_OF_HOUR.match(text, start)):
            yield start, end


def _find_verbal_asides(text: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of datelines, opening connectives, times of day, footnote marks and dispensable sources."""
    for found in (
        *_OPENING.finditer(text, 0, len(text) - 1),
        *_EARLIER_COVERAGE.finditer(text),
        *_CLOCK.finditer(text),
    ):
        if found[1]:
            yield found.span(1)
    yield from (found.span() for found in _FOOTNOTE.finditer(text))
    yield from (found.span() for found in _ZONE.finditer(text) if not _DATE_AND_HOUR.match(text, found.end()))
    yield from (found.span(1) for found in _COMMENTS.finditer(text))
    for found in _RELAYED.finditer(text):
        opening = text.rfind("\n", 0, found.start()) + 1
        if (outlet := _RELAYING.match(text, opening, found.start())) and _OUTLET.search(outlet[1]):
            yield from (outlet.span(), found.span())
    for found in _ACCORDING.finditer(text):
        opening = text.rfind("\n", 0, found.start()) + 1
        source = _SOURCE.search(text, max(opening, found.start() - 80), found.start())
        if source and text[source.start() - 1] in "\n、" and _is_dispensable(source[0], text, found.end()):
            yield source.start(), found.end()
            if "日" in source[0] and (day := _SAME_DAY.search(text, found.end(), text.index("\n", found.end()))):
                yield day.span()
        elif found.start() - opening > _RUN_ON and _is_run_on(text[opening : found.start()]):
            yield opening, found.end()


def _is_run_on(before: str) -> bool:
    """Return whether `before` is a menu or caption that runs into an outlet's name, and not prose."""
    name = before[-_RUN_ON // 3 :]
    is_prose = "、" in name or _ACCORDING.search(before) or _PAST_VERB.search(name)
    return not is_prose and _is_outlet(name)


def _is_outlet(source: str) -> bool:
    return bool(_OUTLET.search(source)) and not _PARTISAN.search(source)


def _is_dispensable(source: str, text: str, start: int) -> bool:
    """Return whether `source` is an outlet, or an authority in a sentence that stays hearsay. A speaker is kept."""
    if _OUTLET.search(source):
        # Without it, 伝えた would pass to the subject of the story.
        return not _PARTISAN.search(source) and not _ENDS_IN_REPORTING_VERB.search(text, start, text.index("\n", start))
    return bool(_AUTHORITY.search(source) and _HEARSAY.search(text, start, text.index("\n", start)))
