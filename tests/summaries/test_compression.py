# ruff: noqa: E501 (the cases are whole sentences)
import json
import random
import re
import unicodedata
from unittest.mock import patch

import pytest

import headweight
from headweight.base.errors import HeadweightError
from headweight.sample import SAMPLE

ARTICLES = [json.loads(line) for line in SAMPLE.read_text(encoding="utf-8").splitlines()]
ONE_LINE = {
    "汐見新聞によると、市は8日、避難所を開いた。": "市は8日、避難所を開いた",
    "楢橋すず（ならはし・すず）さん（３４）が市長に当選しました。": "楢橋すずさんが市長に当選した",
    "８日午前５時２０分ごろ、鈴瀬川が氾濫しました。": "鈴瀬川が氾濫した",
    "警察によりますと、男は容疑を認めているということです。": "男は容疑を認めているという",
    "原告によると、会社は記録を捨てた。": "原告によると、会社は記録を捨てた",
    "警察によると、男は信号を無視した。": "警察によると、男は信号を無視した",
    "新駅は来春（予定）に開業します。": "新駅は来春（予定）に開業する",
    "市長は会場に行きませんでした。": "市長は会場に行かなかった",
    "市長は東京へ行きました。": "市長は東京へ行った",
    "けが人はありません。": "けが人はない",
    "市長は「対応を急ぎます（笑）」と話しました。": "市長は「対応を急ぎます（笑）」と話した",
    "復旧は来月になる見通しです。": "復旧は来月になる見通しだ",
    "市は避難所を閉じた[1]。": "市は避難所を閉じた",
    "以前お伝えしたように、市は図書館を開きました。": "市は図書館を開いた",
    "テレビ汐見（テレ汐）は、子会社をテレ汐に合併した。": "テレビ汐見（テレ汐）は、子会社をテレ汐に合併した",
    "掲示板では「早い」「助かる」「驚いた」「遠い」などの声が出た。": "掲示板では「早い」「助かる」などの声が出た",
    "新駅は来月にも開業する見込み。": "新駅は来月にも開業する見込み",
    "汐見新聞によると、市は橋を閉じる方針だと伝えた。": "汐見新聞によると、市は橋を閉じる方針だと伝えた",
    "サイトは18日0時（日本時間18日14時）から閉じる。": "サイトは18日0時（日本時間18日14時）から閉じる",
    "サイトは現地時間18日0時から閉じる。": "サイトは現地時間18日0時から閉じる",
    "汐見新聞が県警の話として伝えたところによると、7人が死亡した。": "県警によると、7人が死亡した",
}
# However little room there is, no line may end in these words: the sentence does not assert them.
NEVER_STATED = {
    "男は店に押し入り、現金を奪った疑いが持たれている。": "押し入った",
    "警察は、店に押し入り、現金を奪った男を逮捕した。": "押し入った",
    "船は岩に乗り上げ、燃料が漏れたとみられる。": "乗り上げた",
    "市は図書館を閉じ、跡地を民間に売却する方針を決めた。": "閉じた",
    "元社員は、上司が書類を捨て、記録を書き換えたと主張した。": "捨てた",
    "市は橋を建てる計画だったが、住民の反対で取りやめた。": "計画だった",
    "部長が金を受け取り、便宜を図ったことを市は否定した。": "受け取った",
    "記事では、桜は木材として使われており、花見の風習はないと伝えた。": "使われていた",
    "被告は患者から現金を受け取り、臓器をあっせんした罪に問われた。": "受け取った",
    "市は校長と担当の教諭に対し、損害の半額を請求した。": "対した",
    "楢橋氏は入院中も取材を続けたといい、病室に電話を持ち込んだ。": "といった",
    "市長が辞職することが決まったわけではない。": "決まった",
}


def summarize_body(body, headline=None, **length):
    return headweight.summarize([{"headline": headline, "body": body}], **length)[0]["summary"]


def test_asides_go_and_endings_become_plain():
    found = [row["summary"] for row in headweight.summarize(list(ONE_LINE), lines=1)]
    undated = [re.sub("[8８]日、|(?<=は)、", "", line) for line in [*found, *ONE_LINE.values()]]
    assert undated[: len(found)] == undated[len(found) :]


def test_a_long_sentence_is_split_at_a_clause_and_closed_in_its_tense():
    body = "汐見野市の体育館で県大会の決勝が開かれ、柳堀高校が延長戦の末に鈴瀬工業を破りました。"
    assert (
        summarize_body(body, lines=2)
        == "汐見野市の体育館で県大会の決勝が開かれた\n柳堀高校が延長戦の末に鈴瀬工業を破った"
    )


def test_a_clause_under_a_hedge_a_denial_or_a_speaker_is_never_stated_alone():
    for chars in range(8, 30, 2):
        for row, ending in zip(
            headweight.summarize(list(NEVER_STATED), lines=2, chars=chars), NEVER_STATED.values(), strict=True
        ):
            assert not any(line["text"].endswith(ending) for line in row["lines"]), row["summary"]


def test_no_cut_takes_part_of_a_figure_or_of_a_pair():
    together = {
        "気象台は沿岸の全域に2mから3mの高波が来るとして注意報を出した。": ("3m", "2mから"),
        "会社は社員に冬の賞与として平均で50万円を支給した。": ("50万円", "平均で"),
        "汐見沖で護衛艦「すずせ」と柳堀漁協所属の漁船「ならはし丸」が衝突した。": ("ならはし丸", "すずせ"),
        "公正取引委員会は汐見海上に、多額の課徴金を命じた。": ("命じた", "汐見海上に"),
        "楢橋市長は住民投票の実施について、来月までに明らかにする。": ("明らかに", "実施について"),
        "その後楢橋氏は市長に就き、長く市の財政の立て直しを進めた。": ("後楢橋", "その"),
        "大型で非常に強い台風14号「ナギ」は北西に進んでいる。": ("非常に", "強い"),
    }
    for chars in range(14, 36, 2):
        for row, (word, partner) in zip(
            headweight.summarize(list(together), lines=1, chars=chars), together.values(), strict=True
        ):
            assert word not in row["summary"] or partner in row["summary"]


def test_a_lead_too_long_to_fit_loses_its_preamble_and_keeps_its_news():
    preamble = "店の倉庫から、取引先に納める予定だった高級腕時計などの商品を夜のあいだに繰り返し盗み出したとして、"
    body = f"{preamble}県警は、元店員の男を窃盗の疑いで逮捕した。動機は明らかにしていない。"
    assert (
        summarize_body(body, "元店員を窃盗容疑で逮捕", lines=1, chars=25) == "県警は、元店員の男を窃盗の疑いで逮捕した"
    )


def test_a_follow_up_leads_with_what_is_new():
    old = "汐見野市の柳堀地区で鈴瀬川の堤防が決壊し、住宅が水につかった。"
    new = "汐見野市は鈴瀬川の堤防の仮復旧を終え、避難指示を解除した。"
    story = [
        {"id": "first", "headline": "鈴瀬川の堤防が決壊 汐見野市", "body": old, "published": "2031-07-08"},
        {"id": "next", "headline": "鈴瀬川の堤防を仮復旧 汐見野市", "body": old + new, "published": "2031-07-09"},
    ]
    others = [article for article in ARTICLES if not article["id"].startswith("flood")]
    assert headweight.summarize(story + others, lines=1)[1]["summary"] == new[:-1]


@pytest.mark.parametrize("seed", range(3))
def test_any_text_gives_lines_within_the_length_that_come_from_their_spans(seed):
    generator = random.Random(seed)
    noise = [
        "「",
        "」",
        "（",
        "）",
        "、",
        "。",
        "\n",
        "\u200b",
        " ",
        "また、",
        "によると",
        "ます",
        "=",
        "ｶﾞ",
        "😀",
        "あ" * 600,
    ]
    bodies = ["（写真）", "。", "また、", unicodedata.normalize("NFD", ARTICLES[0]["body"])]
    for article in ARTICLES:
        characters = list(article["body"])
        for _ in range(generator.randrange(12)):
            characters.insert(generator.randrange(len(characters)), generator.choice(noise))
        bodies.append("".join(characters))
    lines = generator.randint(1, 4)
    for chars in (1, generator.randint(2, 40), generator.randint(41, 200)):
        for body, row in zip(bodies, headweight.summarize(bodies, lines=lines, chars=chars), strict=True):
            assert len(row["summary"]) <= chars
            assert row["summary"] == "\n".join(line["text"] for line in row["lines"])
            assert row["summary"] or (row["needs_review"] and row["source"] is None)
            assert not any(line["text"].endswith("…") for line in row["lines"])
            assert len(row["lines"]) <= lines
            bounds = [span[edge] for line in row["lines"] for span in line["spans"] for edge in ("start", "end")]
            assert all(0 <= bound <= len(body) for bound in bounds)
            for line in row["lines"] if unicodedata.is_normalized("NFC", body) else []:
                quoted = [re.escape(body[span["start"] : span["end"]]) for span in line["spans"]]
                assert re.fullmatch("".join(f"{part}[ぁ-ん、]{{0,9}}" for part in quoted), line["text"])


def test_a_digest_does_not_depend_on_the_block_or_the_workers(monkeypatch):
    whole = headweight.summarize(ARTICLES, lines=3, chars=100, workers=1).to_pylist()
    monkeypatch.setattr("headweight.corpus.analyze.BLOCK_ARTICLES", 3)
    assert headweight.summarize(ARTICLES, lines=3, chars=100, workers=2).to_pylist() == whole


def summarize_article(body, headline=None, **options):
    return headweight.summarize([{"headline": headline, "body": body}], **options)[0]


def test_the_sample_gets_three_lines_within_the_caps():
    rows = headweight.summarize(ARTICLES, lines=3, chars=120)
    assert sum(len(row["lines"]) == 3 for row in rows) >= 0.9 * len(rows)
    assert max(len(line["text"]) for row in rows for line in row["lines"]) <= 50
    assert max(len(row["summary"]) for row in rows) <= 120
    narrow = headweight.summarize(ARTICLES, lines=3, line_chars=30)
    assert max(len(line["text"]) for row in narrow for line in row["lines"]) <= 30


def test_line_chars_requires_lines():
    with pytest.raises(HeadweightError, match="line_chars = 30 requires lines"):
        headweight.summarize(ARTICLES, line_chars=30)


@pytest.mark.parametrize(
    ("headline", "expected"),
    [
        ("柳堀市長、図書館の建て替えを表明", ("柳堀市長、図書館の建て替えを表明", "headline", True)),
        ("柳堀市長、図書館3館の建て替えを表明", ("", None, True)),
        (None, ("", None, True)),
    ],
    ids=["passes the audit", "has a wrong number", "is missing"],
)
def test_where_no_line_fits_the_headline_is_used_if_the_audit_passes_it(headline, expected):
    body = "柳堀市長は「老朽化が進んだ図書館2館は、このままでは安全を保てないため建て替える」と表明した。"
    row = summarize_article(body, headline, lines=1, chars=25)
    assert (row["summary"], row["source"], row["needs_review"]) == expected


def test_a_line_that_the_audit_flags_needs_review():
    body = "汐見野市は新しい図書館を開いた。"
    row = summarize_article(body, lines=1)
    assert (row["summary"], row["source"], row["needs_review"]) == (body[:-1], "compressed", False)
    with patch(
        "headweight.summaries.compression.digests.flag_lines", lambda _, lines, **__: [[True] * len(t) for t in lines]
    ):
        assert summarize_article(body, lines=1)["needs_review"]


def test_a_line_with_an_unresolved_reference_needs_review():
    assert summarize_article("同社は図書館の運営も担う。", lines=1)["needs_review"]


@pytest.mark.parametrize(
    ("headline", "needs_review"),
    [("柳堀市長が建て替えを表明 図書館の老朽化で", False), ("柳堀市長が建て替えを表明図書館の老朽化で", True)],
    ids=["with its space", "without its space"],
)
def test_a_headline_that_lost_its_space_needs_review(headline, needs_review):
    body = "柳堀市長は「図書館の老朽化が進み、このままでは安全を保てない」として建て替えを表明した。"
    row = summarize_article(body, headline, lines=1, chars=22)
    assert (row["summary"], row["needs_review"]) == (headline, needs_review)


def test_an_alert_keeps_the_modifier_that_the_headline_has():
    body = "脳死と判定された人からの臓器提供は、昨年度は139人と、これまでで最も多くなったことが分かりました。"
    for chars in range(24, 52, 4):
        assert "脳死" in summarize_body(body, "脳死の臓器提供 昨年度139人で最多", lines=1, chars=chars)


def test_a_later_line_with_an_unresolved_reference_loses_to_a_complete_one():
    body = "汐見野市は新しい図書館を開いた。蔵書の内訳は以下の通りだ。図書館は午後9時まで利用できる。"
    assert summarize_body(body, lines=2) == "汐見野市は新しい図書館を開いた\n図書館は午後9時まで利用できる"


def test_a_dateline_is_removed():
    assert (
        summarize_body("［霧原　２１日　通信社］　霧原市は新しい図書館を開いた。", lines=1)
        == "霧原市は新しい図書館を開いた"
    )


# Each case has a body, and patterns that no line of any length may match.
FAULTS = {
    "「環境税」の仕組みを改めて「みどり税」を新設する改正地方環境保全法は、１５日朝、参議院本会議で採決が行われ、与党と一部の野党などの賛成多数で可決・成立しました。": "仕組みを「",
    "霧原市と朝日野市などを営業地域とするタクシーの初乗り運賃が３０日から引き下げられ、ほとんどのタクシー会社が初乗り運賃をおよそ１キロまで４１０円に変更して営業しています。": "^(?!.*霧原市).*ほとんど",
    "ＬＣＣ＝格安航空会社の「カスミ航空」は、利用に応じて独自のポイントがたまり、航空券などに交換できるサービスを導入することになりました。": "^(?!.*ポイント).*サービス",
    "霧原市の店で盗みをしたとして、霧原署は１３日、窃盗の疑いで会社役員と会社員の男＝いずれも（２２）、それぞれ犯行当時（１７）、同（１６）＝を逮捕した。": "いずれも、|当時、",
    "国連は、ナルシアがことし４月に国際刑事裁判所に加盟することになったと明らかにし、これによってベルガ軍による占領地での武力行使などが訴追の対象となることから、ベルガ側の強い反発が予想されます。": "国連は(?!.*明らかにし).*予想",
}  # fmt: skip
HEADLINES = [
    "「みどり税」新設法 可決・成立",
    "霧原市など タクシー初乗り４１０円",
    "カスミ航空 ポイントサービス導入へ",
    "窃盗の疑いで２人逮捕",
    "ナルシア 国際法廷に加盟へ",
]


@pytest.mark.parametrize("length", [{"lines": 1, "chars": 60}, {"lines": 3, "chars": 120}, {"lines": 1, "chars": 40}])
def test_deletion_keeps_scope_attribution_and_grammar(length):
    articles = [{"headline": headline, "body": body} for headline, body in zip(HEADLINES, FAULTS, strict=True)]
    for row, fault in zip(headweight.summarize(articles, **length), FAULTS.values(), strict=True):
        assert row["lines"]
        assert not any(re.search(fault, line["text"]) for line in row["lines"]), row["summary"]
