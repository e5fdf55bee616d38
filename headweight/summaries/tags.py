"""Keywords that work as tags: whole noun compounds and names, without numbers, dates or words that any story has."""

import re
from functools import lru_cache
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.base.arrays import Array, compute_offsets, get_parent_indices
from headweight.base.ranking import get_local_indices, select_top_candidates
from headweight.summaries.names import find_word_spans, tokenize_bodies
from headweight.summaries.term_features import find_word_entries
from headweight.text.lexicon import Lexicon
from headweight.text.morphemes import parse_morpheme
from headweight.text.normalize import normalize

# Each word becomes one letter, and a tag is group 1 of a pattern over those letters.
_NOUN, _KATAKANA, _LATIN, _PROPER, _PERSON, _PREFIX, _SUFFIX, _ADJECTIVAL, _NUMERAL, _LIGHT_VERB, _OTHER = "NKLPHpsadv_"
_TAG = re.compile(
    r"d[d.]*+[NKs]?s*"  # a number and its unit
    r"|N(?=v)"  # 発表した is a verb
    r"|((?<=<)[^<>]{1,12}(?=>)"  # 『鈴瀬川の夏』
    r"|H+P[NKPs]*+"  # 武田薬品
    r"|(?:K+\.?)?H[HK]*(?:\.[HKP]+)*+(?!P)"  # 堀江貴文, without the title that follows
    r"|L(?:[Ld]|[-.][Ld]| [Ld](?![Ns]))*+[NKs]*(?!v)"
    r"|p?a?[NKP](?:[KPLs]|N(?!v)|[pa]+[NK](?!v)|(?<=[KP])\.[KP](?![KP]*H))*+)"  # 不適切会計, 世界遺産
)
_PUNCTUATION = {"・": ".", ".": ".", "-": "-", "『": "<", "』": ">"}
_ORGANIZATION = re.compile("薬品|製薬|食品|工業|建設|商事|物産|電機|鉄道|銀行|証券|病院|大学|高校|賞|場|[市町村駅]")
_TITLES = ("社長", "選手", "監督", "被告", "容疑")
_NOT_A_PREFIX = re.compile("[約同各第計元前現両故当本翌おご御]")
_NOT_A_SUFFIX = re.compile("[氏等中後前時内側間的増減期比付用向超強弱目頃程様達君]|[ぁ-ん]+")
_GENERIC = re.compile(
    "[ぁ-んー]+|.|同[ァ-ー]+|同[社店校氏紙誌]|同[^時性盟志人和居窓].+|.*(?:別|付近|出身|時代|必見|関係者|,)|発表|問題|今回|場合|予定|方針|見通し|見込み|影響|可能性?|必要|対象|結果|関係者?|内容|状[況態]|理由|原因|以[上下降来]|前年度?|今年度?"
    "|[昨来]年度?|同期|過去|最[大高多低近初後]|全[国体員]|一部|自[分身]|男性|女性|開[始催]|実施|決定|確認|予[想測]|報道|情報|話題|人気|紹介|登場|利用|使用"
    "|効果|作品|批判|サービス|トップ|対応|機能|記事|写真|画像|今[後月季年]|現在|容疑者?|疑い|会社|会見|記者会見|UTC.*|JST|日本時間|現地時間|平均|合計|通期|四半期|[上下]半期|前年同[期月]|[前今来]期"
    "|コメント|サイト|ユーザー?|ポイント|選手|監督|社長|会長|担当者|専門家|.*新聞社?|.*通信社?|.*スポーツ|スポーツ(?:報知|ニッポン)"
    "|(?:.*新聞|読売|朝日|毎日|産経).*版|.*新報|スポニチ.*|判断|注意|課題|相手|手段|回数|年度|再来年|スタート|チェック|シンプル|モデル|ベスト|[男女]子|[都道府県]警"
)
_MAX_TAG_CHARS = 20
# A tag's weight is that of its heaviest term, times these factors.
_SINGLE_NOUN_FACTOR = 0.45
_HEADLINE_FACTOR = 1.6
_OTHER_TERMS_WEIGHT = 0.35
_COVERAGE_EXPONENT = 0.3  # of the share of the heaviest term's occurrences that are in this tag
_CANDIDATES_PER_TAG = 4


def select_tags(block: pa.RecordBatch, weights: Array, top: int, lexicon: Lexicon) -> pa.RecordBatch:
    """Return the columns `article`, `term` and `weight` for each article's `top` tags, given its entries' `weights`."""
    text, words, article_of_text = tokenize_bodies(block["body"].to_pylist(), lexicon)
    entry = find_word_entries(block, words, article_of_text)
    letters = np.array([ord(_classify_word(line)) for line in words.entries], np.uint8)[words.entry]
    first, last = find_word_spans(words, letters, _TAG, 1)
    spans = zip(words.start[first].tolist(), words.end[last].tolist(), strict=True)
    tags = pa.array([text[start:end] for start, end in spans], pa.string())

    offsets = compute_offsets(last - first + 1)
    tag = get_parent_indices(offsets)
    word = first[tag] + get_local_indices(offsets)
    word_weight = np.append(weights, 0)[entry[word]]
    heaviest = word[np.lexsort((-word_weight, tag))[offsets[:-1]]]
    weight = np.append(weights, 0)[entry[heaviest]]
    weight += _OTHER_TERMS_WEIGHT * (np.bincount(tag, word_weight, len(tags)) - weight)
    weight *= np.where((first == last) & (letters[first] == ord(_NOUN)), _SINGLE_NOUN_FACTOR, 1)
    term_count = np.bincount(entry + 1)[entry[heaviest] + 1]
    term_count[letters[heaviest] == ord(_PERSON)] = 1  # A full name occurs once, and then only the surname.

    occurrences = pa.table(
        {"article": article_of_text[words.text[first]], "term": tags, "weight": weight, "n": term_count}
    )
    is_generic = pc.match_substring_regex(tags, f"^(?:{_GENERIC.pattern})$")
    occurrences = occurrences.filter(
        ~np.asarray(is_generic) & (np.asarray(pc.utf8_length(tags)) <= _MAX_TAG_CHARS) & (weight > 0)
    )
    merged = occurrences.group_by(["article", "term"], use_threads=False).aggregate(
        [("weight", "max"), ("n", "max"), ("n", "count")]
    )
    coverage = np.minimum(merged["n_count"].to_numpy() / merged["n_max"].to_numpy(), 1)
    columns = {name: merged[name].combine_chunks() for name in ("article", "term")}
    candidates = pa.record_batch(columns | {"weight": merged["weight_max"].to_numpy() * coverage**_COVERAGE_EXPONENT})
    candidates = select_top_candidates(candidates, "weight", _CANDIDATES_PER_TAG * max(top, 10), tie="term")
    return _rerank_tags(candidates, normalize([headline or "" for headline in block["headline"].to_pylist()]), top)


def _rerank_tags(candidates: pa.RecordBatch, headlines: list[str], top: int) -> pa.RecordBatch:
    """Favor the tags that the headline has, and drop any that contains, or is part of, a heavier one."""
    rows = []
    for article, group in groupby(zip(*candidates.to_pydict().values(), strict=True), lambda row: row[0]):
        weighted = [(weight * (_HEADLINE_FACTOR if tag in headlines[article] else 1), tag) for _, tag, weight in group]
        selected: list[str] = []
        for weight, tag in sorted(weighted, key=lambda pair: -pair[0]):
            if len(selected) == top:
                break
            if not any(tag in other or other in tag for other in selected):
                selected.append(tag)
                rows.append({"article": article, "term": tag, "weight": weight})
    return pa.RecordBatch.from_pylist(rows, candidates.schema)


@lru_cache(maxsize=1 << 17)
def _classify_word(entry: str) -> str:
    word = parse_morpheme(entry)
    surface = word.surface
    if surface in _PUNCTUATION:
        return _PUNCTUATION[surface]
    if word.minor == "数詞" or surface.isdecimal():
        return _NUMERAL
    if surface.isascii() and surface.isalpha():
        return _LATIN
    if surface in _TITLES:
        return _OTHER
    if _ORGANIZATION.fullmatch(surface):
        return _PROPER
    if word.minor == "固有名詞":
        return _PERSON if word.detail == "人名" else _PROPER
    if re.fullmatch("[ァ-ヺー]+", surface):
        return _KATAKANA
    if word.major == "接頭辞":
        return _OTHER if _NOT_A_PREFIX.fullmatch(surface) else _PREFIX
    if word.minor == "名詞的" or (word.major == "名詞" and len(surface) == 1):
        return (
            _OTHER
            if _NOT_A_SUFFIX.fullmatch(surface) or "副詞可能" in word.detail
            else _SUFFIX
            if word.minor == "名詞的"
            else _NOUN
        )
    if word.major == "名詞":
        return _OTHER if word.detail == "副詞可能" else _NOUN
    if word.major == "形状詞":
        return _ADJECTIVAL
    return _LIGHT_VERB if word.conjugation == "サ行変格" else _OTHER
