import pytest

import headweight
from headweight.auditing.decisions import DecisionEvent, Decisions, FindingKey
from headweight.auditing.house import House, Rules, format_house_file, load_house, merge_houses
from headweight.auditing.house_rules import find_rule_violations
from headweight.base.errors import HeadweightError

HOUSE = House(
    rules=Rules(max_length=10, half_width=0.5, banned=("激白", "ガチ", "up")),
    spellings={"子供": "子ども", "コンピュータ": "コンピューター", "ＡＩ": "AI"},
)
ARTICLE = {"id": "a", "headline": "工場火災で5人けが", "body": "工場で火災があり、従業員4人がけがをした。"}


@pytest.mark.parametrize(
    ("headline", "expected"),
    [
        ("あ" * 10, []),
        ("あ" * 9 + "いうえ", [("house_length", "うえ", None)]),
        ("あ" * 8 + "1234", []),
        ("あ" * 9 + "か\u3099", []),
        ("𠮷田氏が激白", [("house_banned", "激白", None)]),
        ("ｶﾞﾁでＵＰ", [("house_banned", "ｶﾞﾁ", None), ("house_banned", "ＵＰ", None)]),
        ("W cup開幕", []),
        ("子供と子ども", [("house_spelling", "子供", "子ども")]),
        ("コンピューター", []),
        ("コンピュータの日", [("house_spelling", "コンピュータ", "コンピューター")]),
        ("AIとＡＩ", [("house_spelling", "ＡＩ", "AI")]),
    ],
)
def test_a_rule_marks_the_words_that_break_it(headline, expected):
    findings = find_rule_violations(headline, HOUSE)
    assert [(each.kind, headline[each.start : each.end], each.suggestion) for each in findings] == expected


def test_rules_flag_a_row_without_changing_its_risk_and_survive_an_export(tmp_path):
    (path := tmp_path / "house.toml").write_text(format_house_file(HOUSE), encoding="utf-8")
    assert merge_houses([load_house(path), House()]) == HOUSE
    articles = [{"headline": "子供が入賞", "body": "子供が大会で入賞した。"}]
    [plain], [row] = headweight.audit(articles), headweight.audit(articles, house=path)
    assert (plain["flagged"], row["flagged"], row["risk"]) == (False, True, plain["risk"])
    assert [(each["kind"], each["text"]) for each in row["findings"]] == [("house_spelling", "子供")]


@pytest.mark.parametrize("content", ["[rules]\nmax_length = 0", '[rules]\nbanned = [""]', "[rules]\nmax = 1"])
def test_an_invalid_rule_is_refused(tmp_path, content):
    (path := tmp_path / "house.toml").write_text(content)
    with pytest.raises(HeadweightError, match="rules"):
        load_house(path)


def make_event(revision, article_id, decision, kind="number", start=5):
    return DecisionEvent(revision, FindingKey(article_id, "d", kind, start, start + 2), "same", decision, "", "")


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([("copy", "dismissed")], "dismissed"),
        ([("copy", "corrected")], None),
        ([("copy", "dismissed"), ("a", None)], None),
        ([("a", "dismissed"), ("copy", "corrected")], None),
        ([("a", "corrected"), ("copy", "corrected")], "corrected"),
        ([("a", "dismissed", "meaning", 6)], "dismissed"),
        ([("a", "dismissed", "number", 7)], None),
        ([("a", "dismissed", "house_length")], None),
    ],
)
def test_which_decision_applies_to_a_finding(events, expected):
    decisions = Decisions(make_event(revision, *event) for revision, event in enumerate(events, 1))
    assert decisions.get_state(FindingKey("a", "d", "number", 5, 7), "same").decision == expected
