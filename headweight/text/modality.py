"""Negation and hedging: whether the words after a predicate deny it or leave it uncertain. All text is folded."""

import re

# These hold ない or ず without denying what comes before them.
_KANA = (
    "(?:(?!しか[なあ]|だけで|のみな|ばかりで|かもしれ|にもかかわ|まもな|なけれ|なくては|ざるを|わずか|いずれ|まず|はず|ずつ"
    "|ではないか|やむ)[ぁ-ん])"
)
_NOT = "(?:ない(?!か)|なく|なかっ|なし|無し|無い|無かっ|ず(?![れかつっ])|ませ)"
_ABOUT = "(?:[ぁ-ん]{0,4}(?:こと|予定|考え|意向|意思|必要|恐れ|おそれ|心配|可能性|事実|情報|報告|形跡))?"
_REACHED = (
    "(?:[にをはがもと]{1,2}"
    "(?:至|行|認め|確認|見られ|見つか|出来|出|得|達|届|間に合|伴|受け|起|発生|応じ|果た|実現|実施|含|入|立|見込|申し込|通))?"
)
_ABANDONED = (
    "見送|断念|中止|拒否|拒[んむみ]|否定|撤回|見合わせ|取り[や止]め|回避|辞退|失敗|逃[しす]|免れ|困難|返上|阻[止ま]"
    "|見込み薄|難し|絶望|先延ばし|先送り|ゼロ|不可(?!欠)|延期|差し止め"
)
_NEGATED = re.compile(
    f"{_ABOUT}(?:{_REACHED}{_KANA}{{0,7}}?{_NOT}|(?:する)?[をはがのにも]?(?P<abandoned>{_ABANDONED}))"
)
_NEGATIVE = re.compile(f"[^。]{{0,25}}?(?:{_NOT}|{_ABANDONED}|否決|棄却|却下|決裂|[停禁廃休]止|やめ)")
_HEDGE = re.compile(
    "[ぁ-ん]{0,9}?(?:"
    "(?P<considered>検討|協議|調整|模索|視野|方向|議論|構想|目指|めざ|準備|交渉|よう(?:求め|要[請望求]|命)|を求め|要[請望求]|提[案言]|申請|挑|たい|に向け)"
    "|(?P<planned>方針|予定|意向|見通し|見込み|計画|考え|構え|案(?!内))"
    "|(?P<presumed>と[み見](?:られ|て)|と思われ|と考え|模様|もよう)"
    "|(?P<possible>可能性|恐れ|おそれ|かもしれ|かどうか|ではないか|予想|公算|濃厚)"
    "|(?P<alleged>疑い|容疑|疑惑))"
)
_HEADLINE_HEDGE = re.compile(
    "[へかも](?![ぁ-ん])(?![^ 、」])|[?」]|検討|協議|調整|方針|予定|意向|見通し|見込|計画|構想|案|"
    "目指|めざ|可能性|恐れ|おそれ|疑|"
    "求め|要[請望求]|提[案言]|申請|表明|示唆|予[想測報告]|懸念|警戒|準備|公算|濃厚|有力|視野|方向|説|報道|たい|意欲|挑|狙|めど"
)


def match_negation(text: str, end: int) -> re.Match[str] | None:
    """Match a negation of the word that ends at `end`: 合意に至らず, 出走しない, 開催を断念."""
    return _NEGATED.match(text, end)


def is_negated(text: str, span: tuple[int, int]) -> bool:
    """Return whether the word at `span` is negated by what follows it, or by a prefix as in 不記載 and 未承認."""
    return text.endswith(("不", "未", "非"), 0, span[0]) or bool(_NEGATED.match(text, span[1]))


def has_later_negation(text: str, end: int) -> bool:
    """Return whether a negative word follows within 25 characters of `end`, in the same sentence."""
    return bool(_NEGATIVE.match(text, end))


def match_hedge(text: str, end: int) -> re.Match[str] | None:
    """Match a hedge on the body's word that ends at `end`: 廃止を検討, 盗んだ疑い. `lastgroup` names its type."""
    return _HEDGE.match(text, end)


def is_hedged(line: str, end: int) -> bool:
    """Return whether the clause of the headline `line` has a hedge after `end`: 廃止へ, 放火か."""
    clause_end = line.find(" ", end)
    return bool(_HEADLINE_HEDGE.search(line, end, len(line) if clause_end < 0 else clause_end))
