"""A real desk on 127.0.0.1, in a thread."""

import threading
from contextlib import contextmanager

import httpx

from headweight.base.settings import Settings
from headweight.server.lifecycle import open_server

TOKEN = "correct-horse-battery"


@contextmanager
def run_desk(store, settings=None, **server):
    """Yield a client that sends the token, with the attributes `url`, `sign_in_url`, `token` and `watcher`."""
    with open_server(store, (settings or Settings()).replace(server={"port": 0} | server)) as bound:
        thread = threading.Thread(target=bound.run)
        thread.start()
        token = bound.desk.access.token
        try:
            with create_client(bound.url, headers={"Authorization": f"Bearer {token}"}) as client:
                client.url, client.sign_in_url, client.token = bound.url, f"{bound.url}?token={token}", token
                client.watcher = bound.desk.watcher
                yield client
        finally:
            bound.server.should_exit = True
            thread.join()


def create_client(url, **options):
    return httpx.Client(base_url=url, trust_env=False, verify=False, timeout=120, **options)


def get_finding_key(client, id):
    """Return the fields that name the article's first finding in `PUT /api/decisions`."""
    [hit] = (hit for hit in client.get("/api/search", params={"q": id}).json()["articles"] if hit["id"] == id)
    finding = (hit["findings"] or hit["dismissed"])[0]
    return {"id": id, "digest": hit["digest"]} | {name: finding[name] for name in ("kind", "start", "end")}


def put_decision(client, id, decision, **fields):
    body = get_finding_key(client, id) | {"decision": decision} | fields
    return client.put("/api/decisions", json=body).raise_for_status().json()


def search_ids(client, **filters):
    return [hit["id"] for hit in client.get("/api/search", params=filters).raise_for_status().json()["articles"]]
