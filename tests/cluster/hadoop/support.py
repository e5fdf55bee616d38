import json
from pathlib import Path
from urllib.parse import quote

import psutil
import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder

from headweight.store import Store
from tests.cluster.hadoop.servers import reserve_address

MEIJI_ARTICLE = {
    "id": "meiji",
    "headline": "新橋と横浜の間に鉄道",
    "body": "新橋と横浜の間で鉄道が開業した。",
    "published": "1872-10-14",
}


def encode_json_lines(articles):
    return "".join(json.dumps(article, ensure_ascii=False) + "\n" for article in articles).encode()


def read_stored_ids(store):
    return sorted(Store(store).table("summaries", columns=["id"])["id"].to_pylist())


def read_delta_ids(store):
    """By the table's fixed name, through delta-rs's own clients for HDFS and S3."""
    uri = store.replace("hdfs:///", f"hdfs://{reserve_address('namenode')}/").replace("s3a:", "s3:")
    table = DeltaTable(quote(f"{uri}/delta/summaries", safe="/:"), storage_options={"allow_http": "true"})
    return sorted(
        pa.table(QueryBuilder().register("t", table).execute("select id from t").read_all())["id"].to_pylist()
    )


def get_sorted_ids(articles):
    return sorted(article["id"] for article in articles)


def list_listening_addresses():
    """The addresses on which the processes that the tests started accept connections."""
    ours = {process.pid for process in psutil.Process().children(recursive=True)}
    found = (one for one in psutil.net_connections("tcp") if one.pid in ours and one.status == psutil.CONN_LISTEN)
    return {one.laddr.ip.removeprefix("::ffff:") for one in found}


def build_pause_arguments(method, pattern, gate):
    return (Path(__file__).with_name("pause_at.py"), method, pattern, gate)


def download_directory(files, directory, target):
    target.mkdir()
    for entry in files.list_directory(directory):
        if entry.is_directory:
            download_directory(files, f"{directory}/{entry.name}", target / entry.name)
        else:
            (target / entry.name).write_bytes(files.read(f"{directory}/{entry.name}"))
