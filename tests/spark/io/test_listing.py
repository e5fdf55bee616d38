"""Listing input files, locally and on an S3 server whose policy allows only `feed/*`."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, unquote, urlsplit

import pyarrow.fs
import pytest
from fsspec.implementations.arrow import ArrowFSWrapper

from headweight.spark.io.listing import expand_glob, list_files
from headweight.store.filesystems import FsspecFileSystem, LocalFileSystem

OBJECTS = {"feed/a.jsonl": 3, "feed/b.csv": 5, "payroll/c.csv": 7}


class LimitedS3(BaseHTTPRequestHandler):
    def do_HEAD(self):
        key = unquote(self.path).removeprefix("/news/")
        self.send_status(403 if not key.startswith("feed/") else 200 if key in OBJECTS else 404, OBJECTS.get(key, 0))

    def do_GET(self):
        (prefix,) = parse_qs(urlsplit(self.path).query).get("prefix", [""])
        is_allowed = prefix.startswith("feed/")
        keys = [key for key in OBJECTS if key.startswith(prefix)]
        listed = "".join(f"<Contents><Key>{key}</Key><Size>{OBJECTS[key]}</Size></Contents>" for key in keys)
        found = f"<ListBucketResult><KeyCount>{len(keys)}</KeyCount>{listed}</ListBucketResult>"
        body = (found if is_allowed else "<Error><Code>AccessDenied</Code></Error>").encode()
        self.send_status(200 if is_allowed else 403, len(body))
        self.wfile.write(body)

    def send_status(self, status, length):
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.end_headers()


@pytest.fixture
def s3(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), LimitedS3) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        options = f"endpoint_override=127.0.0.1:{server.server_port}&scheme=http&region=us-east-1"
        client = ArrowFSWrapper(pyarrow.fs.FileSystem.from_uri(f"s3://key:secret@news?{options}")[0])
        monkeypatch.setattr("headweight.store.filesystems.remote._create_client", lambda protocol, host: client)
        yield FsspecFileSystem()
        server.shutdown()


def test_an_allowed_directory_or_file_is_found_without_a_request_for_its_parent(s3):
    assert list_files(s3, "s3://news/feed") == {"s3://news/feed/a.jsonl": 3, "s3://news/feed/b.csv": 5}
    assert list_files(s3, "s3://news/feed/b.csv") == {"s3://news/feed/b.csv": 5}
    assert list_files(s3, "s3://news/feed/*.csv") is None
    assert expand_glob(s3, "s3://news/feed/*.csv") == {"s3://news/feed/b.csv": 5}


def test_a_forbidden_directory_is_not_reported_as_missing_or_empty(s3):
    for action in list_files, FsspecFileSystem.list_directory:
        with pytest.raises(OSError, match="ACCESS_DENIED"):
            action(s3, "s3://news/payroll")


@pytest.mark.parametrize(
    ("glob", "expected"),
    [
        ("*/a.csv", ["01/a.csv", "02/a.csv"]),
        ("0[^1]", ["02/a.csv", "02/deep/b.csv"]),
        ("{01/a,02/deep/?}.csv", ["01/a.csv", "02/deep/b.csv"]),
        (r"\[x\]\{1,2\}*", ["[x]{1,2}.csv"]),
        ("03*", None),
    ],
)
def test_globs_have_hadoop_s_syntax(tmp_path, glob, expected):
    for name in ("01/a.csv", "02/a.csv", "02/deep/b.csv", "[x]{1,2}.csv"):
        LocalFileSystem().write(f"{tmp_path}/{name}", b"x")
    found = expand_glob(LocalFileSystem(), f"{tmp_path}/{glob}")
    assert found == (expected and {f"{tmp_path}/{name}": 1 for name in expected})
