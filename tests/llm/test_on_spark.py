import pytest

import headweight
from headweight import Settings, Store
from headweight.sample import SAMPLE
from tests.llm.server import Response, approve_headline, make_judgment, run_server

pytestmark = [pytest.mark.spark, pytest.mark.slow]
KEY = "sk-test-0123456789"


def respond(data):
    """Flags every third headline by its length, and returns the extracted lines as they are."""
    if "drafts" in data:
        return {"lines": [draft["text"] for draft in data["drafts"]]}
    if len(data["headline"]) % 3:
        return approve_headline(data)
    return {"judgments": [make_judgment(data["headline"][:2], data["body"][:9], "error")]}


def make_settings(server, **llm):
    endpoint = {"url": server.url, "model": server.options["llm_model"], "concurrency": 2}
    return Settings().replace(llm=endpoint | llm, summary={"lines": 2, "chars": 100})


def assert_rows_equal(store, table, expected):
    rows = Store(store).table(table).select(expected.table.column_names).sort_by("id")
    assert rows.to_pylist() == expected.table.sort_by("id").to_pylist()


def test_a_refresh_gives_local_mode_s_rows_and_asks_nothing_twice(spark, tmp_path, monkeypatch):
    from headweight.spark.refresh import refresh

    monkeypatch.setenv("HEADWEIGHT_LLM_API_KEY", KEY)
    store = tmp_path / "store"
    with run_server(respond) as server:
        settings = make_settings(server)
        first = refresh(spark, [str(SAMPLE)], str(store), settings).llm_usage
        assert (first.requests, first.failed, server.max_in_flight <= 2) == (len(server.requests), 0, True)
        assert_rows_equal(store, "headlines", audited := headweight.audit(SAMPLE, conf=settings))
        assert_rows_equal(store, "summaries", summarized := headweight.summarize(SAMPLE, conf=settings))
        assert [row["checker"] for row in audited].count("llm") == 8
        assert [row["source"] for row in summarized].count("llm") > 19

        def count_cached_articles():
            return len(list(store.glob("llm-answers/*/*")))

        assert count_cached_articles() == 38
        second = refresh(spark, [], str(store), settings, rescore=True).llm_usage
        assert (second.requests, second.cached) == (0, first.requests)
    refresh(spark, [], str(store), delete=["fire-2"])
    assert count_cached_articles() == 37
    assert not any(KEY.encode() in path.read_bytes() for path in store.rglob("*") if path.is_file())


def test_a_dry_run_publishes_nothing_and_a_dead_endpoint_loses_nothing(spark, tmp_path):
    from headweight.spark.refresh import refresh
    from headweight.spark.stages.llm import DryRunError

    with run_server(lambda data: Response(503, {})) as server:
        with pytest.raises(DryRunError) as error:
            refresh(spark, [str(SAMPLE)], str(tmp_path), make_settings(server, dry_run=True))
        assert (error.value.usage.requests, server.requests) == (8 + 38, [])
        outcome = refresh(spark, [str(SAMPLE)], str(tmp_path), make_settings(server, max_retries=0))
    assert (outcome.manifest.version, outcome.llm_usage.failed, outcome.llm_usage.is_incomplete) == (1, 46, True)
    assert_rows_equal(tmp_path, "headlines", headweight.audit(SAMPLE))
