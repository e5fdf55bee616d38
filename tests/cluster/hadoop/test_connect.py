"""A Spark Connect client, which has no JVM, with its input and its store on HDFS and on S3."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from headweight import HeadweightError
from headweight.store import Store
from tests.cluster.connect.server import start_connect_server
from tests.cluster.hadoop.support import encode_json_lines, get_sorted_ids, read_delta_ids
from tests.spark.support import compute_local_tables, read_stored_tables, write_lines
from tests.store.support import commit_files, publish_version, read_article_ids, write_article_files

pytestmark = pytest.mark.cluster
DIRECTORY = "接続 [1]+%41"


@pytest.fixture(scope="module", params=["hdfs", "s3a"])
def scheme(request):
    request.getfixturevalue(request.param)
    return request.param


@pytest.fixture(scope="module")
def root(scheme):
    return {"hdfs": "hdfs:///news", "s3a": "s3a://news"}[scheme]


@pytest.fixture(scope="module")
def url(site):
    with start_connect_server(site) as address:
        yield address


def test_a_build_and_a_refresh(request, scheme, root, url, start, sample, tmp_path):
    def run(*arguments):
        command = (sys.executable, "-m", "headweight", "run", "--store", store, "--master", url)
        start(*command, *arguments, env=os.environ | {"JAVA_HOME": "/nowhere"}).assert_success()

    put = request.getfixturevalue(scheme)
    store = f"{root}/{DIRECTORY}/store"
    put(f"/news/{DIRECTORY}/archive/a.jsonl", encode_json_lines(sample[:10]))
    put(f"/news/{DIRECTORY}/archive/2026/_b.jsonl", encode_json_lines(sample[10:20]))
    run(f"{root}/{DIRECTORY}/archive")
    assert read_delta_ids(store) == get_sorted_ids(sample[:20])

    for day, articles in {"01": sample[20:25], "02": sample[25:30], "03": [sample[0] | {"id": "unasked"}]}.items():
        put(f"/news/feed/{day}/part.jsonl", encode_json_lines(articles))
    put(f"/news/{DIRECTORY}/withdrawn.txt", sample[0]["id"].encode())
    local_feed = write_lines(tmp_path / "local_feed.jsonl", sample[30:])
    run(f"{root}/feed/{{01,02}}/*.jsonl", *local_feed, "--delete", f"{root}/{DIRECTORY}/withdrawn.txt", "--rescore")
    assert read_stored_tables(store) == compute_local_tables(sample[1:])
    assert read_delta_ids(store) == get_sorted_ids(sample[1:])


def commit_concurrently(location):
    """Let four runs publish version 2 at once and then clean up. Return the ids of those that report success."""
    publish_version(Store(location), "first")
    barrier = Barrier(4, timeout=120)

    def try_commit(article_id):
        store = Store(location)
        publish = store.filesystem.publish

        def publish_together(staged, target):
            if "/versions/" in target:
                barrier.wait()
            publish(staged, target)

        store.filesystem.publish = publish_together
        try:
            with store.begin() as run:
                commit_files(run, write_article_files(store, run, article_id))
            return article_id
        except HeadweightError as error:
            assert "another run" in str(error)  # noqa: PT017
        finally:
            barrier.wait()
            store.clean(2)

    with ThreadPoolExecutor(4) as pool:
        return list(filter(None, pool.map(try_commit, "abcd")))


def test_of_concurrent_commits_exactly_one_succeeds_and_delta_shows_it(root, caplog):
    store = Store(location := f"{root}/raced")
    committed = commit_concurrently(location)
    assert len(committed) == 1
    assert read_article_ids(store) == committed == read_delta_ids(location)
    store.rollback()
    store.clean(1)
    assert read_delta_ids(location) == ["first"]
    # The rollback's directory holds the table `runs`.
    assert sorted(run_id[:6] for run_id in store.layout.list_run_ids()) == ["000001", "000003"]
    assert not caplog.text


def test_concurrent_commits_lose_nothing_on_a_server_that_ignores_if_none_match(unconditional_s3, monkeypatch):
    monkeypatch.setattr("headweight.store.exports.delta.PUBLIC_TABLES", ["summaries"])
    with monkeypatch.context() as patch:  # delta-rs holds the GIL, so it cannot read through the proxy's threads.
        patch.setenv("AWS_ENDPOINT_URL", unconditional_s3[0])
        committed = commit_concurrently(location := "s3a://news/unconditional")
    assert len(committed) <= 1
    assert sum(path.endswith("versions/000002.json") for path in unconditional_s3[1]) == len(committed)
    assert read_article_ids(Store(location)) == read_delta_ids(location) == (committed or ["first"])


def test_paths_with_url_syntax_are_literal(root):
    store = Store(f"{root}/a#b?c")
    publish_version(store, "a"), publish_version(store, "b", removed=["a"])
    assert store.clean(1) == [1]
    assert read_article_ids(store) == ["b"]
    assert store.filesystem.get_info(f"{root}/a") is None
