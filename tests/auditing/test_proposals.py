import pytest

import headweight


def test_a_candidate_is_judged_as_the_article_s_own_headline_would_be(sample):
    first, second = sample[0], sample[9]
    proposed = [(second, "無関係の見出し"), (first, first["headline"]), (second, second["headline"])]
    rows = headweight.audit(sample, candidates=[{"id": own["id"], "headline": text} for own, text in proposed])
    own = {row["id"]: row for row in headweight.audit(sample)}
    assert [(row["id"], row["headline"]) for row in rows] == [(article["id"], text) for article, text in proposed]
    assert rows[1:] == [own[first["id"]], own[second["id"]]]


def test_one_draft_needs_no_ids():
    rows = headweight.audit(["工場の火災で4人がけがをした。"], candidates=["工場火災で4人けが", "工場火災で5人けが"])
    assert [row["flagged"] for row in rows] == [False, True]


def test_a_candidate_for_no_article_is_an_error(sample):
    with pytest.raises(headweight.HeadweightError, match="no article has the id 'fire-9'"):
        headweight.audit(sample, candidates=[{"id": "fire-9", "headline": "火災"}])


def test_labelled_slips_are_counted_by_kind(sample):
    label = {"id": "fire-1", "faithful": "樫ノ浦の化学工場で火災　従業員4人けが", "evidence": "4人"}
    labels = [
        label | {"kind": "number", "wrong": "樫ノ浦の化学工場で火災　従業員7人けが"},
        label | {"kind": "harmless", "wrong": "樫ノ浦の化学工場で火災　4人けが"},
    ]
    slips = headweight.evaluate(sample, labels=labels, only="slips").slips
    assert {kind: share.value for kind, share in slips.caught.items()} == {"all": 0.5, "harmless": 0, "number": 1}
    assert (slips.faithful, slips.false_alarms.value, slips.evidence.value) == (2, 0, 1)


def test_forked_workers_give_the_same_rows(sample, monkeypatch):
    alone = headweight.audit(sample, workers=1).to_pylist()
    monkeypatch.setattr("headweight.corpus.analyze.MIN_BLOCK_BYTES", 1)
    assert headweight.audit(sample, workers=2).to_pylist() == alone
