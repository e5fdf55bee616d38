"""The checks of a draft that follow the rules: the entailment model and the language model."""

import pytest

from headweight.base.settings import Settings
from tests.llm.server import Response, make_judgment, run_server
from tests.report.support import parse_html
from tests.server.support import run_desk

BODY = "樫ノ浦市の工場で火災があり、従業員4人がけがをした。警察が原因を調べている。"


def check_draft(desk, headlines, stage, body=BODY):
    response = desk.post("/draft", json={"body": body, "headlines": headlines, "stage": stage})
    return parse_html(response.raise_for_status().text).all("div")[0]


def test_the_rules_answer_without_the_entailment_model_which_is_announced(desk, monkeypatch):
    scorer = desk.watcher.snapshot.scorer
    unusable = scorer.models.headlines._replace(deep=object())
    monkeypatch.setattr(scorer, "models", scorer.models._replace(headlines=unusable))
    result = check_draft(desk, "工場火災で5人けが", "rules")
    assert (result.texts(".wrong"), result.attributes["data-pending"]) == (["5人"], "deep")
    assert desk.post("/draft", json={"body": BODY, "headlines": "火災", "stage": "deep"}).status_code == 500


def test_a_headline_pasted_with_the_body_does_not_support_itself(desk):
    result = check_draft(desk, "工場火災で5人けが\n工場火災で4人けが", "rules", f"樫ノ浦の工場で火災 5人けが\n{BODY}")
    assert result.texts(".wrong") == ["5人"]


@pytest.mark.parametrize("is_available", [True, False])
def test_the_language_model_gives_a_second_opinion_and_headlines_that_pass_the_audit(
    built_store, tmp_path, is_available
):
    def respond(prompt):
        if not is_available:
            return Response(400, {"error": {"message": "unavailable"}})
        if "headline" in prompt:
            return {"judgments": [make_judgment("捜査", "原因を調べている", "error")]}
        return {"headlines": ["工場火災で5人けが", "工場火災で4人けが"]}

    with run_server(respond) as server:
        settings = Settings().replace(llm={"url": server.url, "model": "stand-in"})
        with run_desk(built_store, settings, decisions=str(tmp_path / "decisions.db")) as desk:
            assert check_draft(desk, "工場火災　警察が捜査", "rules").attributes["data-pending"] == "llm"
            assert server.requests == []
            result = check_draft(desk, "工場火災　警察が捜査", "llm")
            [row] = desk.post("/api/audit", json=[{"headline": "工場火災　警察が捜査", "body": BODY}]).json()
            written = parse_html(desk.post("/suggestions", json={"body": BODY, "headlines": ""}).text)
    assert (result.texts(".wrong"), len(result.all(".notice"))) == ((["捜査"], 0) if is_available else ([], 1))
    assert row["checker"] == ("llm" if is_available else "rules")
    assert [button.attributes["data-copy"] for button in written.all(".written .copy")] == [
        "工場火災で4人けが"
    ] * is_available
