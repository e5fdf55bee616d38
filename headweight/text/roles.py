"""Classifies sentences by bit flags that say how a summary may use them."""

import re
import unicodedata

from headweight.text.captions import find_caption_sentences
from headweight.text.line_breaks import BULLETS
from headweight.text.sentences import IGNORED, ODD_CHARACTER, OTHER_BREAK

BOILERPLATE = 1  # a byline, credit, caption, link or specification line: never part of a summary
FRAGMENT = 2  # has no sentence ending, as a subhead has none, or is a footnote
LEANING = 4  # opens with a word that needs the sentence before
QUOTE = 8  # mostly a quotation
CAPTION = 16  # marked as a caption when its HTML was read: boilerplate that has no terms

_MAX_LABEL_LENGTH = 120  # anything longer is prose, whatever it opens with
_MAX_COMPOSED_LENGTH = 1000  # NFC is quadratic in a run of combining marks
_QUOTED_SHARE = 0.7
_OPEN = r"(（\[［【<＜〈《〔"
_CLOSE = r")）\]］】>＞〉》〕"
_DECORATION = rf"[\s{BULLETS}{_OPEN}{_CLOSE}:：=＝\-－—―─]*+"

_LEANING = re.compile(
    "しかし|だが|ただし|ただ[、､,，]|但し|でも[、､,，]|けれど|ところが|また(?![もたぐが])|又[、､,，]|さらに|更に|そして|しかも"
    "|なお|尚[、､,，]|一方(?!的|通行)|他方|だから|したがって|従って|よって|つまり|すなわち|ちなみに|加えて|[あ併合]わ?せて[、､,，]"
    "|うち[、､,，]|続いて|すると|例えば|たとえば|なぜなら|とはいえ|にもかかわらず|逆に|むしろ|もっとも[、､,，]|[こそ]う(?:した|して|いう|いった|なる)"
    "|この(?!ほど|たび|度|[春夏秋冬])|これ(?!まで|から)|そ[のれこ]|[こそ]んな|[こそ]ちら|彼(?:女?ら?[はがのもに])|両(?:氏|社|者|国|党)"
    "|同(?:[社氏省庁市町村県府国党紙誌店校署局法日年月区島園所]|大学|病院|委員会|協会|製品|作品?|番組|容疑者|被告|選手|じく|様に|時に|[ァ-ヺｦ-ﾝ])"
)
_LINK_HEAD = re.compile(
    rf"{_DECORATION}(?:関連(?:する)?(?:記事|ニュース|リンク|情報|サイト|ページ|エントリー?|キーワード|商品|動画|URL)"
    r"|[あ合併]わせて読(?:みたい|む)|(?:おすすめ|オススメ|注目|人気)の?(?:記事|ニュース)|こちらの記事も[^\n。]{0,12}+"
    r"|[^\n。]{0,30}の(?:関連|最新)?(?:記事|ニュース|情報)(?:を(?:もっと)?(?:見る|みる|読む)|(?<=記事)(?=\W*$))"
    r"|[^\n。]{1,30}(?:関連(?:記事|リンク|情報|ニュース)|(?:最新|おすすめ|オススメ)記事)(?=\W*$)|外部リンク|参考(?:リンク|文献|資料|記事|サイト)"
    rf"|出典|情報源|(?:主な)?(?:スペック|仕様)|(?:製品|商品)(?:仕様|情報))(?:{_DECORATION}$|[{_CLOSE}:：]|\s)"
)
_CREDIT = (
    "(?:文|取材|写真|画像|撮影|編集|構成|執筆|記事執筆|提供|出典|出所|協力|イラスト|翻訳|著者|筆者|ライター|記者|監修|引用元"
    "|(?:お?問い?合わ?せ|連絡)先?|TEL|ＴＥＬ|電話)"
)
_CREDITS = rf"{_CREDIT}(?:[・･&＆]?{_CREDIT}){{0,3}}\s?[:：/／=＝]"
# These mark even a full sentence. A bare credit does not: 記者： may be a speaker, and （写真＝共同） may lead prose.
_NOTICE = re.compile(
    rf"[{BULLETS}]?[{_OPEN}](?:写真|画像|図解?|関連記事|関連|PR|ＰＲ|広告)[{_CLOSE}]|[{BULLETS}]{_CREDITS}"
    rf"|[{_OPEN}]写真[左右上下中央]{{1,2}}[{_CLOSE}]|(?:図|写真|画面)\d{{1,2}}[{BULLETS}:：\s]"
    r"|[©Ⓒⓒ]|(?i:copyright)|[※*＊]?(?:写真|画像)は.{0,12}イメージ"
    r"|[^「はが]{0,40}無断(?:転載|複製|転用)[^「]{0,15}(?:禁じ(?:ます|る)|禁止(?:します|です)?|禁ず)[。｡]?$"
)
_CREDIT_LINE = re.compile(rf"{_DECORATION}(?:記事|情報)?{_CREDITS}|[(（][cCｃＣ][)）]")
_ATTRIBUTED_QUOTATION = re.compile("[」｣][(（][^(（)）]{1,40}[)）]$")
_LINK = re.compile(
    rf"(?:https?://|ｈｔｔｐｓ?：／／|www\.)[!-~！-～]++{_DECORATION}$|続きを(?:読む|見る)"
    rf"|(?:詳細|もっと)を?見る{_DECORATION}$"
    rf"|は(?:こちら|コチラ)(?:から)?{_DECORATION}$|(?:公式|特集|特設)(?:サイト|ページ|ホームページ|ブログ){_DECORATION}$"
    r"|クリック(?:で|して|すると)拡大|(?i:all rights reserved|posted with)"
    rf"|[=＝][^\n]{{0,40}}(?:撮影|提供){_DECORATION}$"
)
_ASIDE = re.compile(rf"[{_OPEN}][^{_CLOSE}]*+[{_CLOSE}]$")
_SPECIFICATION = re.compile(rf"[{BULLETS}]?[^\n:：、､ぁ-ん]{{1,12}}[:：][^ぁ-ん]++$")
_ENDING = re.compile(
    rf"(?:[。｡.．!！?？‼⁇⁈⁉…‥♪」｣]|です|ます|ません|[しっれいんえめけ][ただ]|ている|である|[(（]笑)[{_CLOSE}』”]*$"
)
_QUOTATION = re.compile("[「｢][^「｢」｣]*+[」｣]")
_QUOTED_NAME = re.compile("[「｢][^「｢、。]*[^ぁ-んー。｡!！?？…][」｣]$")
_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n")
_FULL_STOPS = "。｡．."
# A sentence that ends in a full stop and opens with none of these is plain prose.
_NOTABLE_OPENING = re.compile(rf"[{BULLETS}{_OPEN}©Ⓒⓒ*＊Cc]|写真|画[像面]|図|[^はが無]{{0,40}}+無断")


def sentence_roles(text: str, spans: list[tuple[int, int]]) -> list[int]:
    """Return the flags of each sentence that `split_sentences` found in `text`."""
    sentences = [text[start:end] for start, end in spans]
    captions = find_caption_sentences(text, spans)
    if ODD_CHARACTER.search(text):
        text = OTHER_BREAK.sub("\n", text.replace("\r\n", "\u200b\n"))
        sentences = [_strip_invisible(text[start:end]) for start, end in spans]
    elif "\n" in text:
        sentences = [_strip_invisible(sentence) if "\n" in sentence else sentence for sentence in sentences]
    roles = []
    for sentence in sentences:
        role = LEANING if _LEANING.match(sentence) else 0
        if ("「" in sentence or "｢" in sentence) and _is_mostly_quoted(sentence):
            role |= QUOTE
        if sentence[-1] not in _FULL_STOPS:
            role |= _classify_unterminated(sentence)
        elif _NOTABLE_OPENING.match(sentence) and len(sentence) <= _MAX_LABEL_LENGTH and _NOTICE.match(sentence):
            role |= BOILERPLATE
        roles.append(role | FRAGMENT if sentence[0] == "※" else role)
    for index in captions:
        roles[index] = BOILERPLATE | CAPTION
    if roles:
        roles[0] &= ~LEANING
    if "\n" in text:
        _mark_link_blocks(text, spans, sentences, roles)
    if roles and max(roles) & ~LEANING:
        _clear_prose_fragment_flags(text, spans, sentences, roles)
    return roles


def _strip_invisible(sentence: str) -> str:
    """Return `sentence` without wraps and invisible characters."""
    if "\n" not in sentence and not ODD_CHARACTER.search(sentence):
        return sentence
    if len(sentence) <= _MAX_COMPOSED_LENGTH:
        sentence = unicodedata.normalize("NFC", sentence)
    return IGNORED.sub("", sentence).replace("\n", "").strip() or sentence


def _is_mostly_quoted(sentence: str) -> bool:
    return sum(map(len, _QUOTATION.findall(sentence))) >= _QUOTED_SHARE * len(sentence)


def _classify_unterminated(sentence: str) -> int:
    """Return the flags of a sentence that does not end in a full stop."""
    has_ending = _ENDING.search(sentence[-8:]) or _ATTRIBUTED_QUOTATION.search(sentence[-43:])
    ends_in_a_name = sentence[-1] in "」｣" and _QUOTED_NAME.search(sentence[-60:])
    role = 0 if has_ending and not ends_in_a_name and sentence[0] not in BULLETS + "【" else FRAGMENT
    if len(sentence) <= _MAX_LABEL_LENGTH and (
        _NOTICE.match(sentence)
        or _LINK_HEAD.match(sentence)
        or _LINK.search(sentence)
        or (role and (_CREDIT_LINE.match(sentence) or _ASIDE.match(sentence) or _SPECIFICATION.match(sentence)))
    ):
        role |= BOILERPLATE
    return role


def _mark_link_blocks(text: str, spans: list[tuple[int, int]], sentences: list[str], roles: list[int]) -> None:
    """Flag the lines under a head such as ■関連記事, up to where prose resumes."""
    heads = {
        index
        for index, role in enumerate(roles)
        if role & BOILERPLATE and len(sentences[index]) <= _MAX_LABEL_LENGTH and _LINK_HEAD.match(sentences[index])
    }
    in_block = under_head = False
    for first, last in _group_by_line(text, spans) if heads else ():
        opening = sentences[first]
        if first == last and first in heads:
            in_block = under_head = True
            continue
        if not in_block:
            continue
        is_prose = sentences[last][-1] in _FULL_STOPS or sum(map(len, sentences[first : last + 1])) > _MAX_LABEL_LENGTH
        after_blank = not under_head and _BLANK_LINE.search(text, spans[first - 1][1], spans[first][0])
        in_block = opening[0] in "・･•-－*＊" or not (is_prose or after_blank)
        in_block = in_block or (under_head and opening[0] in BULLETS)
        under_head = False
        if in_block:
            for index in range(first, last + 1):
                roles[index] |= BOILERPLATE


def _group_by_line(text: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return the first and last sentence of each line."""
    firsts = [i for i in range(len(spans)) if i == 0 or text.find("\n", spans[i - 1][1], spans[i][0]) >= 0]
    return [(first, following - 1) for first, following in zip(firsts, [*firsts[1:], len(spans)], strict=False)]


def _clear_prose_fragment_flags(
    text: str, spans: list[tuple[int, int]], sentences: list[str], roles: list[int]
) -> None:
    """Clear `FRAGMENT` in a text that has no full stops, and on a last sentence that continues the prose."""
    body = [index for index, role in enumerate(roles) if not role & BOILERPLATE]
    if any(sentences[index][-1] in _FULL_STOPS for index in body):
        last = body[-1]
        # On a line of its own, a closing noun phrase is more often a name or a link.
        carries_on = last > 0 and (
            sentences[last - 1][-1] in _FULL_STOPS + "」｣"
            and ("\n" not in text[spans[last - 1][1] : spans[last][0]] or "ぁ" <= sentences[last][-1] <= "ん")
        )
        body = [last] if carries_on and sentences[last][0] not in BULLETS + "※" else []
    for index in body:
        roles[index] &= ~FRAGMENT
