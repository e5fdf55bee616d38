import json
import textwrap
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headweight.sample import SAMPLE
from headweight.text.roles import sentence_roles
from headweight.text.sentences import split_sentences

BODIES = [json.loads(line)["body"] for line in SAMPLE.read_text(encoding="utf-8").splitlines()]
PARAGRAPHS = [body.split("\n")[0] for body in BODIES]
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)} | {0x20: 0x3000}
HALF_WIDTH = {full: half for half, full in FULL_WIDTH.items()} | str.maketrans("。「」、・", "｡｢｣､･")

# A bar marks each boundary.
CASES = [
    "市長は「増税はしない。約束する」と述べた。",
    "彼は「『行く。』と聞いた（本当か？）」と語った。",
    "「未完の引用。|次の文だ。|さらに続く。",
    "「未完の引用。|市長は「はい。そうです」と答えた。|閉じ括弧）が余る。|終わり。",
    "「もう帰る。」|市長は席を立った。",
    "「もう帰る。」と市長は言った。",
    "成長率は３．５％だった．|来年は下がる．",
    "今季は打率.301だった。|価格.comで調べた。|三.五倍になる。",
    "本当か！？|驚いた。",
    "本当か!?|驚いた!",
    "本当か？と聞いた。|ところが違った。|はじめに戻る。|が、遅かった。|とは言え、進んだ。",
    "モーニング娘。が新曲を出した。|元モーニング娘。メンバーも来た。",
    "来たのは社長の娘。|会場は沸いた。",
    "Yahoo!ニュースが報じた。|Yahoo! JAPANも伝えた。",
    "詳細はhttps://example.com/a.html?id=3&q=1.5にある。|J.K.ローリング氏も見た。",
    "It rained today. |Trains stopped.",
    "それは...分からない。|待つ…しかない。",
    "東京　大阪で雨が降った。|午後は晴れの見込み",
    "楽しみです♪|明日も行きます！（笑）|雨でも行く。",
    "経済産\n業省",
    "雨だ。\n|新商品（国産カカオ\n豆を使った菓子）が店頭に並んだ。",
    "7時(UTC-\n7)に現地で大きな地震があった。",
    "経済産\n業省は新しい方針を発表した。",
    "雨が降った。\n|■今後の見通し\n|午後は晴れる見込みだと気象台は説明している。",
    "今後の見通し\n\n|午後は晴れる。",
    "今後の見通し\n　|午後は晴れる見込みだ。",
    "雨が降った。\n|今後の見通し\n|午後は晴れる見込みだと気象台は説明している。",
    "■関連記事\n|・新しい駅が開業\n|・古い駅舎を保存\n|・市電が値上げへ",
    "市長は、\n「増税はしない」と記者会見で述べた。\n|議会は反発した。",
]


def split_texts(text):
    return [text[start:end] for start, end in split_sentences(text)]


def remove_spaces(pieces):
    return ["".join(piece.split()) for piece in pieces]


def wrap_characters(text, width):
    return "\n".join(text[start : start + width] for start in range(0, len(text), width))


def wrap_columns(text, width):
    wrapped = ""
    used = 0
    for character in text:
        columns = 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if used + columns > width:
            wrapped = wrapped + "\n"
            used = 0
        wrapped = wrapped + character
        used = used + columns
    return wrapped


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(
    "respell",
    [
        str,
        lambda text: text.translate(FULL_WIDTH),
        lambda text: text.translate(HALF_WIDTH),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: unicodedata.normalize("NFD", text),
    ],
    ids=["as written", "full width", "half width", "CRLF", "CR", "NFD"],
)
def test_boundaries_fall_at_the_bars_in_any_spelling(case, respell):
    expected = [respell(sentence) for sentence in case.split("|")]
    assert split_texts("".join(expected)) == [sentence.strip() for sentence in expected]


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("invisible", ["\u200b", "\ufeff", "\xad", "\U000e0100"])
def test_invisible_characters_move_no_boundary(case, invisible):
    text = invisible + invisible.join(case.replace("|", "")) + invisible
    assert remove_spaces(sentence.replace(invisible, "") for sentence in split_texts(text)) == remove_spaces(
        case.split("|")
    )


@pytest.mark.parametrize("wrap", [wrap_characters, wrap_columns, textwrap.fill])
@pytest.mark.parametrize("width", [3, 10, 21, 40, 72, 200])
def test_hard_wraps_move_no_boundary(wrap, width):
    for paragraph in [*PARAGRAPHS, "歌手のジェームス・ブラウン氏は震度1-2の揺れを3.5秒感じたと話した。" * 9]:
        assert remove_spaces(split_texts(wrap(paragraph, width))) == remove_spaces(split_texts(paragraph))


def test_a_subhead_stays_apart_in_wrapped_text():
    first, second = PARAGRAPHS[:2]
    text = "\n".join([wrap_characters(first, 30), "被害の状況", wrap_characters(second, 30)])
    assert remove_spaces(split_texts(text)) == [*split_texts(first), "被害の状況", *split_texts(second)]


def test_a_stray_closer_far_away_does_not_swallow_the_article():
    assert len(split_texts("「" + "雨が降った。" * 50 + "終わり」")) == 51


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.text(st.characters()) | st.text("雨がとa1。.!?「」（）・■♪ 　\n\r\x1c\x85\0\u200b\u3099か\ud800"))
def test_spans_are_ordered_trimmed_and_cover_every_non_space_character(text):
    spans = split_sentences(text)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    assert all(sentence and sentence == sentence.strip() for sentence in split_texts(text))
    assert "".join(remove_spaces(split_texts(text))) == "".join(text.split())
    assert len(sentence_roles(text, spans)) == len(spans)


@pytest.mark.parametrize(
    "unit", ["雨", "「", "（「『あ。", "「あ」", " ", "！", ".", "♪", "a!", "あ\n", "\n", "\u200b", "雨だ。"]
)
def test_long_repetitive_input_is_split_to_its_end(unit):
    text = "「あ" + unit * (100_000 // len(unit)) + "終"
    spans = split_sentences(text)
    assert spans[-1][1] == len(text)
    assert len(sentence_roles(text, spans)) == len(spans)
