import math
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headweight.base.settings import Settings
from headweight.local.corpus import build_corpus
from headweight.local.matching import audit_blocks, match_blocks
from headweight.matching.features import FEATURES
from headweight.matching.model import HeadlineModel, compute_story_logits
from headweight.text.folding import fold

WRONG = {"fire-2": ["5人"], "rail-3": ["猪名代市"], "hospital-3": ["紅葉谷町", "8万羽"]}


def run_audit(blocks, corpus=None, explain=False, **overrides):
    return audit_blocks(
        corpus or build_corpus(blocks), blocks, Settings(workers=1).replace(headlines=overrides), explain
    ).to_pylist()


@pytest.fixture
def alone(analyzed):
    return lambda headline, body: run_audit(analyzed([{"id": "a", "headline": headline, "body": body}]))[0]


def test_exactly_the_samples_wrong_headlines_are_flagged(block):
    rows = run_audit([block])
    assert {row["id"]: row["unsupported"] for row in rows if row["flagged"] or row["unsupported"]} == WRONG


def test_each_sample_article_is_judged_as_well_on_its_own(block):
    rows = [run_audit([block.slice(row, 1)])[0] for row in range(len(block))]
    assert {row["id"] for row in rows if row["flagged"]} == set(WRONG)
    assert all(row["rival_id"] is None and row["rival_fit"] is None for row in rows)


@pytest.mark.parametrize(
    ("headline", "body"),
    [
        ("約1.2万人が避難", "1万2034人が避難した。"),
        ("1万2000人が避難", "約1.2万人が避難した。"),
        ("１２，０００人が避難", "一万二千人が避難した。"),
        ("300人超が避難", "342人が避難した。"),
        ("100人近くが避難", "96人が避難した。"),
        ("被害は3億円", "被害は3億2000万円だった。"),
        ("売上が2割増加", "売上が20%増加した。"),
        ("売上が20％増加", "売上が2割増加した。"),
        ("売上が2割増加", "売上が21.5パーセント増加した。"),
        ("平成17年の人口", "2005年の人口を調べた。"),
        ("2005年の人口", "平成17年の人口を調べた。"),
        ("'05年の人口", "2005年の人口を調べた。"),
        ("2005年度の予算", "2005年の予算が決まった。"),
        ("4人けが", "４名がけがをした。"),
        ("死者4", "死者は4人だった。"),
        ("3カ月ぶりの雨", "3ヶ月ぶりの雨が降った。"),
        ("渋滞5キロ", "渋滞は5kmに達した。"),
        ("標高1.5kmの山", "標高1500メートルの山に登った。"),
        ("東電が値上げ", "東京電力が値上げする。"),
        ("米大統領が来日", "アメリカの大統領が来日した。"),
        ("アメリカ大統領が来日", "米大統領が来日した。"),
        ("W杯が開幕", "ワールドカップが開幕した。"),
    ],
)
def test_other_ways_to_say_the_same_are_supported(alone, headline, body):
    row = alone(headline, body)
    assert (row["unsupported"], row["flagged"]) == ([], False)


@pytest.mark.parametrize(
    ("headline", "body", "unsupported"),
    [
        ("工場火災で5人けが", "工場の火災で4人がけがをした。", "5人"),
        ("工場火災で５名けが", "5日、工場の火災で4人がけがをした。5棟が焼けた。", "５名"),
        ("工場火災で五人けが", "工場の火災で四人がけがをした。", "五人"),
        ("工場火災で5人けが", "工場の火災で15人がけがをした。", "5人"),
        ("工場火災で1人けが", "工場の火災で2人がけがをした。", "1人"),
        ("工場火災で5人けが", "工場で火災があった。" + "消防が原因を調べている。" * 20 + "負傷者は4人だった。", "5人"),
        ("工場火災で5人けが", "工場の火災で2人が死亡し、3人がけがをした。", "5人"),
        ("大雨で50人が避難", "大雨で48人が避難した。", "50人"),
        ("大雨で約2.1万人が避難", "大雨で1万2034人が避難した。", "2.1万人"),
        ("大雨で2000人超が避難", "大雨で1500人が避難した。", "2000人"),
        ("売上が3割増加", "売上が20%増加した。", "3割"),
        ("平成18年の人口", "2005年の人口を調べた。", "18年"),
        ("2006年の人口", "2005年の人口を調べた。", "2006年"),
        ("5世紀の古墳を発見", "6世紀の古墳が5基、発見された。", "5世紀"),
        ("大阪で震度4の地震", "仙台で震度4の地震があった。", "大阪"),
        ("カナダが大会に参加", "ブラジルが大会に参加する。", "カナダ"),
        ("佐藤氏が市長に当選", "加藤氏が市長に当選した。", "佐藤氏"),
    ],
)
def test_a_wrong_number_or_name_is_flagged_as_the_headline_writes_it(alone, headline, body, unsupported):
    row = alone(headline, body)
    assert (row["unsupported"], row["flagged"]) == ([unsupported], True)


def test_an_article_without_a_headline_has_no_fit_but_may_have_a_rival(analyzed, sample):
    row = run_audit(analyzed([{"id": "bare", "body": sample[0]["body"]}, *sample]), explain=True)[0]
    assert (row["fit"], row["published_score"], row["flagged"]) == (None, None, False)
    assert (row["unsupported"], row["explanation"], row["rival_id"]) == ([], [], sample[0]["id"])


def test_a_rival_has_the_fit_it_would_have_as_the_articles_own_headline(analyzed, block, sample):
    store = replace(build_corpus([block]), is_stored=True)
    body = sample[0]["body"]
    (wrong,) = run_audit(analyzed([{"id": "draft", "headline": "銭湯が子ども食堂", "body": body}]), store)
    (right,) = run_audit(analyzed([{"id": "draft", "headline": wrong["rival_headline"], "body": body}]), store)
    assert wrong["flagged"]
    assert wrong["fit"] < wrong["rival_fit"] == right["fit"]
    assert right["rival_headline"] != right["headline"]


def test_blocks_and_order_change_nothing(block):
    blocks = [block.take(rows) for rows in np.split(np.random.default_rng(0).permutation(len(block)), [0, 1, 20])]
    assert {row["id"]: row for row in run_audit(blocks)} == {row["id"]: row for row in run_audit([block])}


@pytest.mark.parametrize("threshold", [0.0, 0.7])
def test_a_given_threshold_is_the_whole_rule(block, threshold):
    assert all(row["flagged"] == (row["fit"] < threshold) for row in run_audit([block], flag_below=threshold))


@pytest.mark.parametrize(("method", "published"), [("fitted", "expected-length"), ("tfidf", "tfidf")])
def test_the_published_score_is_the_matchers(block, method, published):
    overrides = Settings().replace(headlines={"method": published, "top": 100})
    pairs = match_blocks(build_corpus([block]), [block], [block], overrides).to_pylist()
    expected = [row["score"] for row in pairs if row["id"] == row["headline_id"]]
    assert [row["published_score"] for row in run_audit([block], method=method)] == pytest.approx(expected)


def test_explanations_add_up_to_the_logit_of_the_fit(block):
    for row in run_audit([block], explain=True):
        logit = sum(part["contribution"] for part in row["explanation"])
        assert 1 / (1 + math.exp(-logit)) == pytest.approx(row["fit"])
        assert [part["label"] for part in row["explanation"] if part["kind"] == "unsupported"] == row["unsupported"]


def test_width_and_composition_do_not_change_the_fit(alone):
    headline = "ガス管が破損、4人けが"
    body = "ガス管が破損し、4人がけがをした。"
    fit = alone(headline, body)["fit"]
    assert alone("ｶﾞｽ管が破損､４人けが", body)["fit"] == fit
    assert alone(headline, unicodedata.normalize("NFD", body))["fit"] == fit


def test_folding_keeps_each_characters_place():
    folded = fold(["Ａ ｶﾞ", "", "ﾞ・x"])
    assert "".join(map(chr, folded.code)) == "aガx"
    assert (folded.starts.tolist(), folded.source.tolist()) == ([0, 2, 2, 3], [0, 2, 6])


def test_a_long_body_and_a_long_headline_are_judged(alone):
    body = "".join(f"第{n}工場で{n + 7}人が働く。" for n in range(4000)) + "最後にカピバラが現れた。"
    assert alone("カピバラ現る", body)["unsupported"] == []
    assert alone("".join(f"{n}羽の鳥、" for n in range(9001, 9200)), body)["unsupported"][0] == "9001羽"


PIECES = st.sampled_from(
    [*"05.,万億五〇人年割約超市氏米【】「」 ・ﾞ㌔①😀\u200bİ", "東京", "平成", "vol", "雨が降った。", "9" * 30]
)
TEXTS = st.lists(PIECES, max_size=12).map("".join)


@settings(max_examples=15)
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=20, max_size=20))
def test_any_text_gets_a_fit_and_unsupported_strings_that_it_holds(analyzed, texts):
    rows = [{"id": str(n), "headline": headline, "body": body + "。"} for n, (headline, body) in enumerate(texts)]
    for row in run_audit(analyzed(rows)):
        assert row["fit"] is None or 0 <= row["fit"] <= 1
        assert all(text and text in row["headline"] for text in row["unsupported"])


def test_a_cue_shifts_the_weight_of_a_feature():
    model = HeadlineModel({}, {}, {"cosine": 2.0}, -1.0, {}, 0.0, {"hiragana_share": {"cosine": -4.0}})
    features = np.zeros((2, len(FEATURES)))
    features[:, FEATURES.index("cosine")] = 0.5
    features[:, FEATURES.index("hiragana_share")] = (0.25, 0.75)
    assert compute_story_logits(features, model).tolist() == [-0.5, -1.5]


def test_the_hiragana_share_of_a_short_body_leans_on_the_usual_one(analyzed):
    (row,) = run_audit(analyzed([{"id": "a", "headline": "大雨", "body": "大雨がまた降った。"}]), explain=True)
    values = {part["label"]: part["value"] for part in row["explanation"]}
    assert values["hiragana_share"] == pytest.approx((5 + 0.35 * 50) / (9 + 50))
