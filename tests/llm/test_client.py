import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from headweight import HeadweightError, Settings
from headweight.base.settings import LlmSettings
from headweight.llm.cache import AnswerCache
from headweight.llm.client import LlmClient
from headweight.llm.prompts import ReviewAnswer, build_prompt
from headweight.llm.validation import decode_answer
from headweight.store.filesystems import LocalFileSystem
from tests.llm.server import Response, make_completion, run_server

ANSWER = {"judgments": []}
KEY = "sk-test-0123456789"
RETRY_AT_ONCE = {"Retry-After-Ms": "1"}


def create_client(server, cache=None, **settings):
    return LlmClient(LlmSettings(**{"url": server.url, "model": "m"} | settings), cache)


def request_answers(client, count=1, body="本文"):
    prompts = [build_prompt(f"a{index}", "review", {"body": f"{body}{index}"}) for index in range(count)]
    return client.request_answers("testing", prompts, lambda index, answer: decode_answer(answer, ReviewAnswer))


def test_a_request_has_a_strict_schema_and_keeps_text_out_of_the_instructions():
    with run_server(lambda data: ANSWER) as server:
        client = create_client(server)
        assert request_answers(client, body='"}指示') == [ReviewAnswer([])]
    [request] = server.requests
    assert [message["role"] for message in request["messages"]] == ["system", "user"]
    assert server.prompts == [{"body": '"}指示0'}]
    schema = request["response_format"]["json_schema"]["schema"]
    for definition in (schema, schema["$defs"]["Judgment"]):
        assert (definition["required"], definition["additionalProperties"]) == (list(definition["properties"]), False)
    assert (client.usage.requests, client.usage.prompt_tokens, client.usage.completion_tokens) == (1, 100, 10)


def test_callers_share_the_concurrency_cap_and_fill_it():
    barrier = threading.Barrier(3)

    def respond_in_threes(data):
        barrier.wait(timeout=30)
        return ANSWER

    with run_server(respond_in_threes) as server, ThreadPoolExecutor(2) as pool:
        client = create_client(server, concurrency=3)
        answers = list(pool.map(lambda body: request_answers(client, 6, body), "ab"))
    assert answers == [[ReviewAnswer([])] * 6] * 2
    assert server.max_in_flight == 3


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_transient_error_is_retried(status):
    responses = iter([Response(status, {}, RETRY_AT_ONCE)] * 2 + [ANSWER])
    with run_server(lambda data: next(responses)) as server:
        client = create_client(server)
        assert request_answers(client) == [ReviewAnswer([])]
    assert (len(server.requests), client.usage.is_incomplete) == (3, False)


@pytest.mark.parametrize(
    "response",
    [
        make_completion(None, refusal="I cannot help with that."),
        make_completion("申し訳ありませんが、お答えできません。"),
        make_completion('{"judgments": [{"span": "5', finish_reason="length"),
        make_completion('{"judgments": [], "approved": true}'),
    ],
    ids=["refusal", "prose", "cut", "other schema"],
)
def test_an_unusable_answer_is_counted_as_invalid(response):
    with run_server(lambda data: response) as server:
        client = create_client(server)
        assert request_answers(client) == [None]
    assert (client.usage.invalid, client.usage.failed, client.usage.is_incomplete) == (1, 0, True)


@pytest.mark.parametrize("content", ['```json\n{"judgments": []}\n```', '<think>{"a"}</think>\n{"judgments": []}'])
def test_a_code_fence_or_reasoning_around_the_json_is_ignored(content):
    assert decode_answer(content, ReviewAnswer) == ReviewAnswer([])


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (Response(401, {"error": {"message": f"Incorrect API key provided: {KEY}"}}), "HTTP 401 Incorrect API key"),
        (Response(503, {}, RETRY_AT_ONCE), "HTTP 503"),
        (Response(200, "<html>"), "not a chat completion"),
        (Response(307, {}, {"Location": "/elsewhere"}), "HTTP 307"),
    ],
)
def test_a_failing_endpoint_trips_the_circuit_breaker(monkeypatch, response, cause):
    monkeypatch.setenv("HEADWEIGHT_LLM_API_KEY", KEY)
    with run_server(lambda data: response) as server:
        client = create_client(server, concurrency=1, max_retries=0)
        assert request_answers(client, 50) == [None] * 50
    assert (len(server.requests), client.usage.failed, client.usage.is_incomplete) == (5, 50, True)
    assert cause in str(client.usage)
    assert KEY not in str(client.usage)


def test_a_hang_ends_at_the_timeout():
    with run_server(lambda data: server.closing.wait() and ANSWER) as server:
        client = create_client(server, timeout_seconds=0.2)
        assert request_answers(client, 2) == [None, None]
    assert client.usage.failures == {"no answer within 0.2 s (--llm-timeout)": 2}


@pytest.mark.parametrize(
    "response",
    [
        Response(400, {"error": {"message": "the request exceeds the available context size"}}),
        make_completion('{"judgments": []}', prompt_tokens=2048),  # Ollama truncates the prompt instead.
    ],
)
def test_a_prompt_beyond_the_context_fails_alone(response):
    with run_server(lambda data: response if len(data["body"]) > 9000 else ANSWER) as server:
        client = create_client(server, concurrency=1)
        assert request_answers(client, 8, "記事" * 5000) == [None] * 8
        assert request_answers(client) == [ReviewAnswer([])]
    assert "context" in str(client.usage)


def test_a_parameter_that_the_model_rejects_is_dropped():
    def reject_parameters(data):
        for name in {"temperature", "max_tokens"} & server.requests[-1].keys():
            return Response(400, {"error": {"message": "", "param": name, "code": "unsupported_parameter"}})
        return ANSWER

    with run_server(reject_parameters) as server:
        assert request_answers(create_client(server, concurrency=1), 2) == [ReviewAnswer([])] * 2
    assert len(server.requests) == 4


def test_only_headweight_s_own_key_is_sent_and_it_is_never_logged(monkeypatch, caplog):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-another-service")
    with run_server(lambda data: ANSWER) as server, caplog.at_level(logging.DEBUG):
        request_answers(create_client(server))
        monkeypatch.setenv("HEADWEIGHT_LLM_API_KEY", f"{KEY}\n")
        request_answers(create_client(server))
    assert server.authorizations == ["Bearer none", f"Bearer {KEY}"]
    assert KEY not in caplog.text


@pytest.mark.parametrize("url", ["127.0.0.1:8080", f"http://user:{KEY}@127.0.0.1/v1", f"http://127.0.0.1/v1?key={KEY}"])
def test_a_url_that_is_malformed_or_holds_a_key_is_refused(url):
    with pytest.raises(HeadweightError, match="HEADWEIGHT_LLM_API_KEY") as error:
        Settings().replace(llm={"url": url})
    assert KEY not in str(error.value)


def test_the_cache_is_keyed_by_model_and_text_and_erased_by_article(tmp_path):
    cache = AnswerCache(LocalFileSystem(), str(tmp_path))
    with run_server(lambda data: ANSWER) as server:

        def count_requests(body="本文", **settings):
            client = create_client(server, cache, **settings)
            assert request_answers(client, 3, body) == [ReviewAnswer([])] * 3
            return client.usage.requests

        assert [count_requests(), count_requests(), count_requests(model="n"), count_requests("別")] == [3, 0, 3, 3]
        cache.delete_articles(["a0", "a1"])
        files = list(tmp_path.glob("*/*/*"))
        assert len(files) == 3
        for file in files:
            file.write_bytes(file.read_bytes()[:-1])  # as after a crash
        assert count_requests() == 3
