import json

from headweight.sample import SAMPLE
from tests.llm.server import Response, run_server


def test_the_destination_is_announced_once_and_the_usage_is_reported(cli):
    with run_server() as server:
        result = cli("audit", SAMPLE, *server.arguments, "-q")
    assert (result.code, result.err.count(server.url)) == (0, 1)
    assert "8 requests (0 more from the cache), 800 prompt and 80 completion tokens, 0 invalid" in result.err


def test_a_failing_endpoint_keeps_the_rows_and_sets_the_exit_code(cli):
    with run_server(lambda data: Response(404, {"error": {"message": "no such model"}})) as server:
        result = cli("audit", SAMPLE, *server.arguments, "--json")
    assert (result.code, result.out) == (4, cli("audit", SAMPLE, "--json").out)
    assert {json.loads(line)["checker"] for line in result.out.splitlines()} == {"rules"}
    assert "8 x HTTP 404 no such model" in result.err


def test_a_dry_run_sends_and_writes_nothing(cli, tmp_path):
    with run_server() as server:
        result = cli("audit", SAMPLE, *server.arguments, "--llm-share", "0.5", "--dry-run", "-o", tmp_path / "out.csv")
    assert (result.code, server.requests, list(tmp_path.iterdir())) == (0, [], [])
    assert "dry run: 19 requests" in result.err
