"""Which suggestions and rivals are offered. The articles are model-written."""

import pytest

import headweight
from headweight.auditing import checks
from headweight.auditing.finding import Check
from headweight.auditing.rivals import has_better_rival

MESSAGE = {"ja": "{text}", "en": "{text}"}


@pytest.fixture
def audit_with(monkeypatch):
    """Return a function that audits with one more check, which marks `marked` and suggests the body's `stated`."""

    def audit(headline, body, marked, stated, suggestion=True):
        def find(context):
            if context.headline == headline:
                start, body_start = context.line.index(marked), context.body.text.index(stated)
                spans = (start, start + len(marked)), (body_start, body_start + len(stated))
                yield context.make_finding("stub", *spans, {}, suggestion)

        monkeypatch.setitem(checks.load_checks(), "stub", Check("stub", find, MESSAGE, MESSAGE, log_odds=9.0))
        (row,) = headweight.audit([{"headline": headline, "body": body}])
        finding = row["findings"][0]
        return finding["suggestion"], body[finding["mark_start"] : finding["mark_end"]]

    return audit


@pytest.mark.parametrize(
    ("headline", "body", "marked", "stated", "expected"),
    [
        ("新駅の開業を延期", "新駅の着工を延期する。", "開業", "着工", ("着工", "着工")),
        ("新駅の開業を実現", "新駅の開業を目指している。", "実現", "目指", (None, "目指し")),  # a cut word
        ("市が謝った通知", "市が誤った通知を送った。", "謝", "誤", ("誤", "誤っ")),
        ("被害2憶5000万円", "被害は2億5000万円だ。", "5000万円", "2億5000万円", (None, "2億5000万円")),
        ("気温が下がると開く花", "気温が上昇すると開く花だ。", "下がる", "上昇", (None, "上昇")),
        ("山鳩がV4", "山鳩が3連覇した。", "4", "3連覇", (None, "3連覇")),  # another unit
    ],
)
def test_a_suggestion_must_be_well_formed(audit_with, headline, body, marked, stated, expected):
    assert audit_with(headline, body, marked, stated) == expected


def test_a_suggestion_must_come_from_the_evidence(audit_with):
    body = "新駅の着工を延期する。駅舎の設計は終えた。"
    assert audit_with("新駅の開業を延期", body, "開業", "着工", "設計") == (None, "着工")


def test_the_corrected_headline_must_pass_the_audit(audit_with):
    body = "乗客33人のうち23人が死亡した。"
    assert audit_with("乗客30人死亡", body, "30人", "33人") == (None, "33人")
    assert audit_with("乗客30人死亡", body, "30人", "23人") == ("23人", "23人")


@pytest.mark.parametrize(("event", "expected"), [("結婚", True), ("離婚", False)])
def test_a_rival_fits_better_only_if_it_passes_the_audit(sample, event, expected):
    template = (
        "俳優の山鳩太郎さんと歌手の朝凪花子さんが{}したと、双方の所属事務所が発表した。2人はドラマで共演していた。"
    )
    articles = [
        {"id": "a", "headline": "銭湯が子ども食堂を開く", "body": template.format("結婚")},
        {
            "id": "b",
            "headline": f"山鳩太郎さんと朝凪花子さんが{event}",
            "body": template.format(event) + "会見はしない。",
        },
    ]
    row = headweight.audit(articles + sample)[0]
    assert (row["flagged"], row["rival_id"]) == (True, "b")
    assert row["rival_fit"] > 0.5
    assert (row["fits_better"], has_better_rival(row)) == (expected, expected)
