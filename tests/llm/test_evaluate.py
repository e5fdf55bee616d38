import pytest

import headweight
from tests.llm.server import approve_headline, make_judgment, run_server

FAITHFUL = "樫ノ浦の化学工場で火災　従業員4人けが"
LABELS = [{"id": "fire-1", "faithful": FAITHFUL, "wrong": f"{FAITHFUL}{ending}"} for ending in ("か", "も")]


def flag_first_label(data):
    if data["headline"] != LABELS[0]["wrong"]:
        return approve_headline(data)
    return {"judgments": [make_judgment("けがか", data["body"][:20], "error")]}


def test_the_model_is_measured_beside_the_audit_without_it(sample):
    options = {"labels": LABELS, "only": "slips", "conf": headweight.Settings().replace(headlines={"flag_above": 1})}
    with run_server(flag_first_label) as server:
        result = headweight.evaluate(sample, llm_share=1, **options, **server.options)
    assert (result.slips.without_llm.caught["all"].value, result.slips.caught["all"].value) == (0, 0.5)
    assert (result.slips.false_alarms.value, len(server.requests)) == (0, 3)  # The faithful prompt is sent once.
    assert b'"requests": 3' in result.to_json()


def test_a_model_needs_labels_to_be_measured(sample):
    with pytest.raises(headweight.HeadweightError, match="give --labels"):
        headweight.evaluate(sample, llm="http://127.0.0.1:1/v1", llm_model="m")
