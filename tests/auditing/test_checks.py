"""Each kind of error at the default threshold: its marked text and its suggestion. The articles are model-written."""

import re
from itertools import chain

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import headweight
from headweight.auditing import checks
from headweight.auditing.checks import format_reason, load_checks
from headweight.auditing.finding import SURE
from headweight.auditing.pairs import build_original_pairs
from headweight.auditing.runner import run_checks
from headweight.base.settings import NeighborSettings
from headweight.local.corpus import build_corpus

ASIDE = "関係者が経緯を調べている。"
ERRORS = [
    ("opposite", "宿泊税の条例案を可決", "汐見市議会は宿泊税の条例案を否決した。", "可決", "否決"),
    ("opposite", "日照権訴訟で住民が勝訴", "日照権をめぐる訴訟で、地裁は住民の請求を棄却した。", "勝訴", None),
    ("opposite", "6月の来場者 ▲4.1％", "6月の来場者は前年より4.1％増えた。", "▲", None),
    ("stage", "店長を逮捕　食品偽装", "食品偽装で、警察は店長を書類送検した。", "逮捕", "書類送検"),
    ("stage", "滑落の登山者が死亡", "滑落した登山者は重体となっている。", "死亡", None),
    ("title", "汐見の知事が引退表明", "汐見の市長が引退を表明した。", "知事", "市長"),
    ("role", "山鳩が朝凪を破り優勝", "決勝は朝凪が山鳩を2対0で破り、優勝した。", "山鳩が朝凪", "朝凪が山鳩"),
    ("unit", "山鳩電機、30億円を投資", "山鳩電機は新工場に30億ドルを投資する。", "30億円", "30億ドル"),
    ("number", "落雷で9万世帯が停電", "落雷で9000世帯が停電した。", "9万世帯", "9000世帯"),
    ("number", "倉庫火災で6人けが", "倉庫の火災で3人がけがをした。けがをした3人は軽傷だった。", "6人", "3人"),
    ("number", "山鳩FCがJ2に昇格", "山鳩FCは2対0で勝ち、J3への昇格を決めた。", "2", "3"),
    ("number", "新駅は20031年に開業", "新駅は2031年に開業する。", "20031年", "2031年"),
    (
        "swapped_numbers",
        "船が転覆し5人死亡、3人不明",
        "船が転覆し、3人が死亡、5人が不明だ。",
        "5人死亡、3人",
        "3人死亡、5人",
    ),
    ("outdated", "運賃を180円に", "バスの運賃は当初180円と発表されたが、運賃を210円に改めた。", "180円", "210円"),
    ("place", "樫ノ浦町で断水", "樫ノ浦市で水道管が破裂し、断水した。", "樫ノ浦町", "樫ノ浦市"),
    ("name", "チリで大規模な山火事", "ペルーで大規模な山火事が起きた。", "チリ", "ペルー"),
    ("misconversion", "漁業者に保証金を支給", "県は漁業者に補償金を支給する。", "保証", "補償"),
    ("lookalike", "力メラの出荷が好調", "カメラの出荷が好調だ。", "力メラ", "カメラ"),
    ("negation", "賃上げ交渉で合意", "賃上げ交渉は合意に至らなかった。", "合意", None),
    ("hedge", "山鳩鉄道が支線を廃止", "山鳩鉄道は支線の廃止を検討している。", "廃止", None),
    ("hedge", "樫ノ浦で赤潮発生と発表", "県は樫ノ浦で赤潮が発生するおそれがあると発表した。", "発生", None),
    ("understated", "協会が力士の解雇を検討", "協会は力士を解雇した。", "解雇を検討", None),
    ("misplaced_name", "佐藤氏が市長に初当選", "市長選は鈴木氏が初当選した。", "佐藤", "鈴木"),
    ("misplaced_number", "列車事故で33人死亡", "列車事故で、乗客33人のうち23人が死亡した。", "33人", None),
    ("opposite", "山鳩食品、赤字45億円", "山鳩食品の決算は45億円の黒字（前期は8億円の赤字）だった。", "赤字", None),
    ("stage", "山林火災が鎮火", "山林火災は鎮圧され、鎮火に向けた作業が続く。", "鎮火", None),
    ("title", "高橋知事が辞任", "球団の高橋一郎監督が辞任した。", "知事", None),
    ("title", "俳優の元妻を脅迫容疑", "俳優の恋人を脅迫した容疑で男が捕まった。", "元妻", "恋人"),
    ("rank", "梅の収穫量が過去最少", "今年の梅の収穫量は過去3番目に少なかった。", "最少", None),
    ("rank", "山鳩高が初優勝", "山鳩高が5年ぶり2度目の優勝を果たした。", "初", None),
    ("casualty", "崖崩れで3人死亡", "崖崩れがあり、3人が重傷を負った。", "死亡", "重傷"),
    ("casualty", "海水浴場で2人死亡", "海水浴場で2人が流されて救助され、このうち少年が死亡した。", "2人", None),
    ("casualty", "はしかの死者12人に", "はしかの感染者は12人となり、死者は2人だった。", "12人", "2人"),
    ("casualty", "衝突事故で妻が死亡", "衝突事故で夫が死亡し、妻が軽傷を負った。", "死亡", "軽傷"),
    ("number", "停電は3時間半続く", "停電は3時間続いた。", "3時間半", "3時間"),
    ("number", "被告に懲役2年", "地裁は被告に懲役2年半を言い渡した。", "2年", "2年半"),
    ("number", "山鳩電機の利益3・5倍", "山鳩電機の利益は2・5倍になった。", "3・5倍", "2・5倍"),
    ("number", "山鳩が9連勝", "山鳩は朝凪に勝ち、連勝を「8」に伸ばした。", "9連勝", None),
    ("weekday", "花火は8月3日（金）", "花火は8月3日（土）に開かれる。", "8月3日（金）", "8月3日（土）"),
    ("place", "名古屋市で断水", "北名古屋市で水道管が破裂し、断水した。", "名古屋市", "北名古屋市"),
    ("place", "汐見駅で停電", "汐見本町駅で停電があった。", "汐見駅", "汐見本町駅"),
    ("place", "小野氏が辞職", "県議の小野寺氏が辞職した。", "小野", "小野寺"),
    ("misconversion", "工場が熱い壁を導入", "工場が厚い壁を導入した。", "熱い", "厚い"),
    ("misconversion", "北挑戦が声明", "北朝鮮が声明を出した。", "挑戦", "朝鮮"),
    ("misconversion", "市長が続投の意志", "市長が続投の意思を示した。", "意志", None),
    ("near_word", "ベナトムで洪水", "ベトナムで洪水があった。", "ベナトム", "ベトナム"),
    ("typo", "住民が祭りを楽んだ", "住民が祭りを楽しんだ。", "楽んだ", "楽しんだ"),
    ("typo", "市が条例をを改正", "市が条例を改正した。", "条例をを改", "条例を改"),
    ("lookalike", "被害は3憶2000万円", "被害は3億2000万円だった。", "3憶2000万", "3億2000万"),
    ("placeholder", "花火大会に〇〇万人", "花火大会に30万人が訪れた。", "〇〇", None),
]
FAITHFUL = [
    ("U-19代表が初戦に勝利", "サッカーのU-19日本代表は初戦に勝った。"),
    ("プレイステーション3を値下げ", "プレイステーション3の価格を引き下げる。2機種が対象だ。"),
    ("通算2,000安打を達成", "通算2000本安打を達成した。同僚も1000安打を記録している。"),
    ("男子200mで20秒15", "男子200メートルは20秒15で制した。2位は20秒44だった。"),
    ("70年代の団地を改修", "1970年代に建てられた団地を改修する。1990年代の棟は残す。"),
    ("衝突事故で4人死傷", "衝突事故で1人が死亡し、3人がけがをした。"),
    ("住民の4人に1人が高齢者", "住民に占める高齢者の割合は25％になった。人口は9000人だ。"),
    ("愛知で突風の被害", "豊橋市で突風の被害があった。"),
    ("山﨑投手が引退", "山崎投手が引退する。"),
    ("3台が絡む事故", "乗用車1台とトラック2台が絡む事故があった。"),
    ("賃上げ交渉、合意できず", "賃上げ交渉は合意に至らなかった。"),
    ("市長選、120票差で決着", "市長選は現職が5120票、新人が5000票だった。"),
    ("連休の予約が13％増", "連休の予約は前年比113％だった。"),
    ("台風9号と10号が接近", "台風9号に続き、台風10号も接近している。"),
    ("青森の市長が引退", "⻘森の市⻑が引退する。"),
    ("⻄宮の市⺠病院が移転", "西宮の市民病院が移転する。"),
    ("特番は1日午前2時から", "特番は31日26時から放送する。"),
    ("特番は4日25時から", "特番は5日午前1時から放送する。"),
    ("出生率は1・26", "出生率は1.26だった。前年は1.30だった。"),
    ("1・2号機を停止", "1号機と2号機を停止した。3号機は動かす。"),
    ("3・11の記憶を伝える", "3月11日の記憶を伝える催しがあった。"),
    ("停電は1時間半", "停電は90分続いた。2時間後には列車も動いた。"),
    ("停電は1時間半", "停電は1時間30分続いた。"),
    ("開場は9時半", "開場は9:30で、閉場は17:00だ。"),
    ("山鳩が8連勝", "7連勝中の山鳩は朝凪に勝ち、連勝を「8」に伸ばした。"),
    ("12団体が声明", "12の市民団体が声明を出した。うち3団体は会見も開いた。"),
    ("脱線で50人余死傷", "脱線で21人が死亡、33人がけがをした。"),
    ("高波で2人死亡", "高波で男性と女性が流され、死亡した。2人は釣りをしていた。"),
    ("高波で2人死亡", "高波で2人が流され、病院に運ばれた。いずれも死亡が確認された。"),
    ("5人が流され4人死亡", "川で5人が流された。1人は救助され、4人が死亡した。"),
    ("作業員が被ばく", "作業員が被曝した。"),
    ("渋滞は12キロ", "渋滞は12㌔に達した。別の道路でも5キロだった。"),
    ("人口ゼロの集落が増加", "人口ゼロの集落が増えている。"),
]


def audit_each(pairs, **options):
    """Each by itself, so that no article sways another."""
    return [
        headweight.audit([{"id": "a", "headline": headline, "body": body}], **options)[0] for headline, body in pairs
    ]


@pytest.mark.parametrize(
    ("kind", "headline", "body", "marked", "suggestion"), ERRORS, ids=[error[0] for error in ERRORS]
)
def test_an_error_is_marked_with_its_sentence_and_a_suggestion(kind, headline, body, marked, suggestion):
    aside = "応援には佐藤氏も来た。" if kind == "misplaced_name" else ASIDE
    (row,) = audit_each([(headline, f"\n {body}{aside}")])
    assert row["flagged"]
    finding = row["findings"][0]
    assert (finding["kind"], headline[finding["start"] : finding["end"]], finding["suggestion"]) == (
        kind,
        marked,
        suggestion,
    )
    assert f"\n {body}"[finding["evidence_start"] : finding["evidence_end"]].strip() in (
        body,
        body.partition("。")[0] + "。",
    )
    assert all(marked in format_reason(finding, headline, language) for language in ("ja", "en"))


@pytest.mark.parametrize(("headline", "body"), FAITHFUL, ids=range(len(FAITHFUL)))
def test_another_way_to_say_the_same_is_not_flagged(headline, body):
    (row,) = audit_each([(headline, body)])
    assert (row["flagged"], row["findings"], row["unsupported"]) == (False, [], [])


def test_a_name_is_checked_against_the_story_s_other_headlines(sample):
    template = "汐見野市の{}市長は5日、市立病院の建て替え計画を発表した。新しい病院は駅前に移り、救急の病床を増やす。{}"
    reports = [
        {"id": str(n), "headline": f"{name}市長、{news}", "body": template.format(name, "完成は3年後の予定だ。" * n)}
        for n, (name, news) in enumerate(
            [("伊東", "病院の建て替え発表"), ("伊藤", "病院を駅前へ"), ("伊藤", "救急の病床増やす")]
        )
    ]
    rows = headweight.audit(reports + sample)[:3]
    assert [[(f["kind"], f["suggestion"]) for f in row["findings"]] for row in rows] == [[("spelling", None)], [], []]


def test_the_article_s_own_year_is_supported():
    article = {
        "headline": "2005年衆院選が公示",
        "body": "2003年衆院選以来の選挙が公示された。",
        "published": "2005-08-30",
    }
    assert headweight.audit([article])[0]["unsupported"] == []


PIECES = st.sampled_from(
    [
        *"05.,万〇人年市氏がをにへ、。「」() ・ﾞ㌔①😀\u200b●▲力",
        "可決",
        "否決",
        "逮捕",
        "せず",
        "検討",
        "東京",
        "大阪",
        "カメラ",
        "から",
    ]
)
TEXTS = st.lists(PIECES, max_size=14).map("".join)


@settings(max_examples=10)
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=40, max_size=40))
def test_any_finding_points_into_its_texts(texts):
    articles = [
        {"id": str(n), "headline": f"雨{headline}", "body": f"雪{body}。"} for n, (headline, body) in enumerate(texts)
    ]
    for row, article in zip(headweight.audit(articles, flag_above=0.0), articles, strict=True):
        assert row["flagged"]
        assert 0 < row["risk"] < 1
        for finding in row["findings"]:
            assert finding["kind"] in load_checks()
            assert 0 <= finding["start"] < finding["end"] <= len(row["headline"])
            assert finding["evidence_start"] is None or 0 <= finding["evidence_start"] < finding["evidence_end"] <= len(
                article["body"]
            )


def test_a_finding_carries_its_texts():
    body = "工場には２４人がいた。この火災で４人がけがをした。"
    (row,) = audit_each([("工場火災で5人けが", body)])
    (finding,) = row["findings"]
    assert (finding["text"], finding["evidence"]) == ("5人", "この火災で４人がけがをした。")
    assert (finding["mark_start"], finding["mark_end"]) == (16, 18)
    assert (finding["reason"], row["checker"]) == ("「5人」は本文にない数字です", "rules")


@pytest.mark.parametrize(("links", "expected"), [("・爆発で15人けが", False), ("・爆発で５人けが", True)])
def test_no_message_says_that_the_body_lacks_what_it_has(links, expected):
    (row,) = audit_each([("工場火災で5人けが", f"工場の火災で4人がけがをした。\n\n■関連記事\n{links}")])
    (finding,) = row["findings"]
    assert finding["in_body"] == expected
    assert ("本文にない" in finding["reason"]) != expected
    assert ("not in the body" in format_reason(finding, row["headline"], "en")) != expected


NEW_CHECK = """
from headweight.auditing.finding import Check

def find(context):
    if (start := context.line.find("!")) >= 0:
        yield context.make_finding("exclamation", (start, start + 1), None, {})

CHECK = Check("exclamation", find, {"ja": "感嘆符", "en": "Exclamation"}, {"ja": "{text}は不要", "en": "drop {text}"})
"""


def test_a_new_check_is_one_file(tmp_path, monkeypatch, request):
    (tmp_path / "exclamation.py").write_text(NEW_CHECK, encoding="utf-8")
    monkeypatch.setattr(checks, "__path__", [*checks.__path__, str(tmp_path)])
    request.addfinalizer(load_checks.cache_clear)
    load_checks.cache_clear()
    (row,) = audit_each([("新駅が開業！", "新駅が開業した。")])
    assert [(finding["kind"], finding["reason"]) for finding in row["findings"]] == [("exclamation", "！は不要")]


def test_findings_have_only_the_features_that_their_checks_declare(analyzed, sample):
    rows = [{"id": str(n), "headline": error[1], "body": error[2] + ASIDE} for n, error in enumerate(ERRORS)]
    (block,) = analyzed(rows + sample)
    pairs = build_original_pairs(build_corpus([block]).build_neighbor_context(block, NeighborSettings(), rivals=True))
    for finding in chain.from_iterable(run_checks(pairs, np.ones(len(block), np.bool_))):
        names = {re.sub("=.*", "=", name) for name in finding.features}
        assert names <= {SURE, *load_checks()[finding.kind].features.split()}, finding.kind
