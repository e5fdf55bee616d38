"""Recognizes the parts of a page that are not its article: elements by their markup, and lines by their wording."""

import re
from typing import Any

from headweight.readers.markup import INLINE_TAGS, INVISIBLE_TAGS, is_hidden

_BOILERPLATE_TAGS = INVISIBLE_TAGS | {"aside", "footer", "dialog"}
_BOILERPLATE_ROLES = ("navigation", "banner", "complementary", "contentinfo", "search", "dialog")
_BOILERPLATE_NAME = re.compile(
    r"(?<![a-z])(?:ads?|pr(?!-\d)|sns|tags?|[gl]?navi?|side(?:bar)?|menu|promo|modal|popup|author|profile|comments?|meta)"
    r"(?![a-z])"
    "|advert|adsense|adsby|sponsor|banner|breadcrumb|pankuzu|topicpath|related|recommend|ranking|share|social|pager"
    "|paging|pagination|footer|copyright|licen[cs]e|cookie|paywall|subscri|newsletter"
)
_MAX_LINK_SHARE = 0.8
_MAX_LINKED_WORD_CHARS = 20
_TOPIC_URL = re.compile("word|wiki|glossary|dict", re.IGNORECASE)
_MENU_SEPARATORS = re.compile(r"[\s|｜/／>＞<＜»«›‹\[\]#\-–—→←▶▼▲■●・･]*")

_MAX_PROMPT_CHARS = 150
_READERS = r"(?:有料|無料|購読|会員|読者|登録|ログイン|プラン|契約|購入|電子版|デジタル版)"
# A prompt addresses the reader about this article, so a report on paywalls does not match.
_PAYWALL = re.compile(
    rf"^\W*(?:この(?:先|続き|記事|コンテンツ|ページ)|ここから(?:先)?|こちら|本記事|記事の?(?:続き|全文)|続き|全文)"
    rf"(?=[^。「]{{0,30}}{_READERS})[^。「]{{0,50}}(?:読[みむめ]|閲覧|ご覧|限定|専用|向け|会員|有料(?:記事|部分|エリア|です))"
    r"[^。「]{0,30}(?:です|ます|ません|ください|(?<!。)$)"
    rf"|^[^。「]{{0,30}}{_READERS}[^。「]{{0,40}}(?:お読みいただ|ご覧いただ|ご覧になれ|お読みになれ|読めます|読み放題|続きを読)"
    r"|^\W*(?:残り|全文|本文)\W{0,2}[\d,]+\s*(?:文字|字)|^\W*(?:有料会員|会員|購読者|読者会員)限定(?:記事|コンテンツ)?(?:です)?\W*$"
)
_BOILERPLATE_LINE = re.compile(
    r"\W*(?:広告|PR|ＰＲ|AD|Advertisements?|Sponsored(?: Links?)?|スポンサー(?:ド)?(?:リンク|広告)|広告の後にも続きます"
    r"|(?:広告の[後下]に)?(?:記事|本文)(?:は広告の[後下]にも?|が)続きます|文字サイズ.{0,12}|印刷(?:する)?|シェア(?:する)?|ツイート"
    r"|(?:記事の)?(?:続き|全文)を(?:読む|見る|表示)|もっと(?:読む|見る)|(?:写真|画像)を?拡大(?:する)?|拡大する"
    r"|(?:[前次]の?ページ[へに]?(?:続く|続きます|戻る)?|[前次]へ|最[初後]へ?|\d{1,2}\s*[/／]\s*\d{1,2}\s*ページ|\d{1,2}\s*ページ目"
    r"|[\d\s]*+(?<=\d)(?=\W*[前次最])|1\s+2(?:\s+\d)*|\W)++)\W*"
    r"|\W*(?:[【\[［(（](?:広告|PR|ＰＲ|関連(?:記事|リンク)?|次のページ|次ページ)[】\]］)）]"
    r"|(?:[前次]の?(?:ページ|記事)|(?:関連)?(?:キーワード|タグ|ワード)|カテゴリー?|Tags?|Categor(?:y|ies))[\s:：»≫>＞](?!.*。)).*",
    re.IGNORECASE,
)


def has_boilerplate_markup(element: Any) -> bool:
    """Return whether the tag, role or style of `element` shows that it is not part of an article."""
    return element.tag in _BOILERPLATE_TAGS or element.get("role") in _BOILERPLATE_ROLES or is_hidden(element.attrib)


def get_boilerplate_name(element: Any) -> str | None:
    """Return the part of the class or id of `element` that suggests boilerplate, such as `related`, or None."""
    if not (names := f"{element.get('class', '')} {element.get('id', '')}".strip()) and element.tag != "form":
        return None
    names = re.sub("(?<=[a-z])(?=[A-Z])", "-", names).lower()
    if found := _BOILERPLATE_NAME.search(names):
        return "comment" if "comment" in names else found[0]
    return "form" if element.tag == "form" else None


def is_link_list(element: Any, is_beside_prose: bool) -> bool:
    """Return whether `element` is a menu or a list of other articles, and not a paragraph whose words are links."""
    if element.tag in INLINE_TAGS or element.find(".//a") is None or element.find(".//p") is not None:
        return False
    links = list(element.iter("a"))
    lengths = list(map(_count_characters, links))
    if sum(lengths) <= _MAX_LINK_SHARE * _count_characters(element):
        return False
    if not is_beside_prose or max(lengths) > _MAX_LINKED_WORD_CHARS or element.tag in ("ul", "ol", "li"):
        return True
    unlinked_text = "".join(element.xpath(".//text()[not(ancestor::a)]"))
    is_topic_list = all(_TOPIC_URL.search(link.get("href", "")) for link in links)
    return bool(_MENU_SEPARATORS.fullmatch(unlinked_text)) and not (is_topic_list and element.tag != "div")


def remove_boilerplate_lines(text: str) -> str:
    """Return `text` without pagers and advertisement labels, and cut at a paywall's prompt."""
    paragraphs: list[str] = []
    has_prose = False
    for paragraph in text.split("\n\n"):
        lines: list[str] = []
        for line in paragraph.split("\n"):
            is_short = len(line) <= _MAX_PROMPT_CHARS
            if is_short and _PAYWALL.search(line):
                if has_prose:  # Above the prose, it only labels the article.
                    return "\n\n".join(filter(None, [*paragraphs, "\n".join(lines)]))
            elif not (is_short and any(map(str.isalnum, line)) and _BOILERPLATE_LINE.fullmatch(line)):
                lines.append(line)
                has_prose = has_prose or "。" in line or line.endswith(("…", "..."))
        paragraphs.append("\n".join(lines))
    return "\n\n".join(filter(None, paragraphs))


def _count_characters(element: Any) -> int:
    return sum(len(text.strip()) for text in element.itertext())
