import pytest

from headweight.text.roles import BOILERPLATE, FRAGMENT, LEANING, QUOTE, sentence_roles
from headweight.text.sentences import split_sentences

PROSE = "市は8日、大雨で浸水した地区の住民に向けて、小中学校など14カ所に避難所を開設したと記者会見で発表した。"


def select_sentences(text, flag):
    spans = split_sentences(text)
    roles = sentence_roles(text, spans)
    return [text[start:end] for (start, end), role in zip(spans, roles, strict=True) if role & flag]


def embed_in_prose(line):
    return f"{PROSE}\n\n{line}\n\n{PROSE}"


@pytest.mark.parametrize(
    "line",
    [
        "（社会部・梶ノ木沙耶）",
        "(共同)",
        "文・写真＝楢橋すず",
        "【写真】公開された銅鏡を見る来館者。",
        "※写真はイメージです。",
        "（写真左）銅鏡を見る来館者。",
        "図2■浸水した地区の範囲である。",
        "https://example.com/news?id=1",
        "Copyright 2025 Example",
        "記事の無断転載を禁じます。",
        "重量：133g",
        "詳しくはこちら",
    ],
)
def test_credits_captions_and_links_are_boilerplate(line):
    assert select_sentences(embed_in_prose(line), BOILERPLATE) == [line]


@pytest.mark.parametrize(
    "line",
    [
        "【ワシントン＝楢橋すず】米政府は8日、声明を出した。",
        "（写真＝共同）市長は8日、辞任した。",
        "記者：辞任の理由は何ですか。",
        "写真家の男性が受賞した。",
        "写真3枚が盗まれた。",
        "関連記事の削除を求めて提訴した。",
        "新法は漫画の無断転載を禁じる。",
        "市はhttps://example.com/で名簿を公開した。",
        "・避難所は14カ所に開設する。",
    ],
)
def test_prose_that_resembles_boilerplate_is_kept(line):
    assert select_sentences(embed_in_prose(line), BOILERPLATE) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "\u200b\n"])
@pytest.mark.parametrize("head", ["■関連記事", "【関連ニュース】", "あわせて読みたい"])
def test_a_link_block_is_boilerplate_until_prose_resumes(head, newline):
    text = newline.join([PROSE, head, "・新駅が開業した。", "・なぜ？　値上げの理由", PROSE])
    found = [sentence.rstrip("\u200b") for sentence in select_sentences(text, BOILERPLATE)]
    assert found == [head, "・新駅が開業した。", "・なぜ？", "値上げの理由"]


@pytest.mark.parametrize(
    "line",
    ["今後の見通し", "■ついに開業！", "【特集】なぜ値上げ？", "新型の車両「しおかぜ号」", "※募集は終了しました。"],
)
def test_a_subhead_or_footnote_is_a_fragment(line):
    assert select_sentences(embed_in_prose(line), FRAGMENT) == [line]


def test_a_closing_line_that_only_names_something_is_a_fragment():
    assert select_sentences(f"{PROSE}\n\n汐見野市の防災ガイド", FRAGMENT) == ["汐見野市の防災ガイド"]


@pytest.mark.parametrize(
    "text",
    [
        "雨が降った。午後は晴れの見込み",
        "雨が降った。死者5人",
        "雨が降った。\n\n午後は晴れの見込み",
        embed_in_prose("市長「避難してほしい」"),
        "東京で大雨\n\n午後は晴れの見込み",
        embed_in_prose("「驚きました」（住民の男性）"),
    ],
)
def test_prose_without_a_full_stop_is_no_fragment(text):
    assert select_sentences(text, FRAGMENT | BOILERPLATE) == []


def test_a_sentence_leans_when_it_opens_with_a_connective_or_demonstrative():
    leaning = ["しかし、雨は続いた。", "同社は否定した。", "その後、晴れた。", "一方、県は静観する。"]
    standing = ["一方的な通告だった。", "同性婚を認めた。", "このほど完成した。", "彼岸花が咲いた。"]
    assert select_sentences("".join(["その朝は寒かった。", *leaning, *standing]), LEANING) == leaning


def test_only_a_sentence_that_is_mostly_quoted_is_a_quote():
    quotation = "「水が来るのは一瞬だった。どこから手を付ければいいのか」と話した。"
    assert select_sentences(quotation + "銭湯「灯り湯」が営業を再開した。", QUOTE) == [quotation]
