"""The desk over HTTP: latency, sixteen clients during a refresh, and what SIGKILL loses.

Usage: python benchmarks/desk.py ARTICLES.jsonl STORE [--seconds N]

STORE was built from ARTICLES by `headweight run`. The script works on a copy, and leaves it as it is.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import httpx
import psutil

HEADWEIGHT = [sys.executable, "-m", "headweight"]
CLIENTS = 16
REFRESH_ARTICLES = 1000
KILLS = 3


@contextmanager
def start_desk(store):
    process = psutil.Popen([*HEADWEIGHT, "serve", "--store", store, "--port", "0"], stdout=subprocess.PIPE, text=True)
    try:
        yield process, next(word for word in process.stdout.readline().split() if word.startswith("http"))
    finally:
        with suppress(psutil.NoSuchProcess):
            process.kill()
        process.wait()


def create_client(address):
    """Return a client for the address that the desk printed, which holds its generated token."""
    url, _, token = address.partition("?token=")
    headers = {"Authorization": f"Bearer {token or os.environ['HEADWEIGHT_TOKEN']}"}
    return httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False)


def fetch_findings(client):
    hits = client.get("/api/search", params={"scope": "archive", "state": "flagged"}).json()["articles"]
    return [
        {"id": hit["id"], "digest": hit["digest"]} | {name: finding[name] for name in ("kind", "start", "end")}
        for hit in hits
        for finding in hit["findings"]
    ]


def sample_query(article, generator):
    """Return one or two substrings of the headline, of two to six characters, so that some are rare."""
    starts = generator.choices(range(max(1, len(article["headline"]) - 2)), k=generator.choice([1, 1, 2]))
    return " ".join(article["headline"][start : start + generator.randint(2, 6)] for start in starts)


def make_draft(article):
    return {"headline": article["headline"], "body": article["body"]}


REQUESTS = {
    "a draft's audit": lambda client, article, _: client.post("/api/audit", json=[make_draft(article)]),
    "a draft's digest": lambda client, article, _: client.post("/api/summarize?lines=3", json=[make_draft(article)]),
    "the draft page's check": lambda client, article, _: client.post(
        "/draft", json={"body": article["body"], "headlines": article["headline"]}
    ),
    "a search, as a page": lambda client, article, generator: client.get(
        "/", params={"q": sample_query(article, generator)}
    ),
    "an article's page": lambda client, article, _: client.get("/article", params={"id": article["id"]}),
}


def measure_request(request, *arguments):
    started = time.perf_counter()
    request(*arguments).raise_for_status()
    return 1000 * (time.perf_counter() - started)


def format_latencies(times):
    return f"median {statistics.median(times):.1f} ms, 95% within {statistics.quantiles(times, n=20)[-1]:.1f} ms"


def measure_latencies(address, articles):
    generator = random.Random(0)
    with create_client(address) as client:
        for name, request in REQUESTS.items():
            print(
                f"{name}:",
                format_latencies([measure_request(request, client, row, generator) for row in articles[:300]]),
            )


def measure_during_refresh(address, store, articles, seconds):
    """Run the clients until `seconds` have passed and the new version has been served for five seconds."""
    increment = Path(store).with_name("night.jsonl")
    fresh = (make_draft(article) | {"id": f"night-{article['id']}"} for article in articles[:REFRESH_ARTICLES])
    increment.write_text("".join(json.dumps(article) + "\n" for article in fresh))
    done = threading.Event()

    def run_client(seed):
        generator = random.Random(seed)
        times = []
        errors = Counter()
        with create_client(address) as client:
            keys = fetch_findings(client)

            def put_decision(client, article, generator):
                return client.put("/api/decisions", json=generator.choice(keys) | {"decision": "corrected"})

            while not done.is_set():
                try:
                    times.append(
                        measure_request(
                            generator.choice([*REQUESTS.values(), put_decision]),
                            client,
                            generator.choice(articles),
                            generator,
                        )
                    )
                except httpx.HTTPError as error:
                    errors[repr(error)] += 1
        return times, errors

    with ThreadPoolExecutor(CLIENTS) as pool, create_client(address) as client:
        before = client.get("/api/status").json()["version"]
        started = time.monotonic()
        results = [pool.submit(run_client, seed) for seed in range(CLIENTS)]
        try:
            subprocess.run([*HEADWEIGHT, "run", increment, "--store", store, "-q"], check=True, capture_output=True)
            published = time.monotonic()
            while (status := client.get("/api/status").json())["version"] == before:
                if status["behind"]:
                    raise SystemExit("the desk could not read the new version")
                time.sleep(0.5)
            lag = time.monotonic() - published
            time.sleep(max(5, started + seconds - time.monotonic()))
        finally:
            done.set()
    times = [each for result in results for each in result.result()[0]]
    errors = sum((result.result()[1] for result in results), Counter())
    print(
        f"{CLIENTS} clients for {time.monotonic() - started:.0f} s: {len(times):,} answers, {format_latencies(times)}"
    )
    print(f"errors: {errors.total()} {dict(errors) or ''}; the new version was served {lag:.0f} s after the job ended")


def write_until_killed(process, address, allowed, seconds):
    """Write decisions from four threads, kill the desk after `seconds`, and return the acknowledged count.

    Each thread has its own findings. `allowed` records what each may hold: the last acknowledged value, or one in
    flight.
    """

    def write(keys):
        generator = random.Random(seconds)
        acknowledged = 0
        with create_client(address) as client, suppress(httpx.TransportError):
            while keys:
                key = generator.choice(keys)
                name = tuple(key.values())
                decision = generator.choice(
                    [value for value in ("corrected", "dismissed", None) if value not in allowed[name]]
                )
                allowed[name].add(decision)
                client.put("/api/decisions", json=key | {"decision": decision}).raise_for_status()
                allowed[name] = {decision}
                acknowledged += 1
        return acknowledged

    with create_client(address) as client:
        keys = fetch_findings(client)
        held = fetch_decisions(client)
    allowed |= {name: {held.get(name)} for name in (tuple(key.values()) for key in keys)}
    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(write, [keys[writer::4] for writer in range(4)])
        time.sleep(seconds)
        process.kill()
    return sum(counts)


def fetch_decisions(client):
    return {tuple(row.values())[:-1]: row["decision"] for row in client.get("/api/decisions").json()}


def measure_kills(store):
    allowed = {}
    acknowledged = 0
    lost = 0
    for turn in range(KILLS + 1):
        with start_desk(store) as (process, address), create_client(address) as client:
            held = fetch_decisions(client)
            lost += sum(held.get(name) not in values for name, values in allowed.items())
            if turn < KILLS:
                acknowledged += write_until_killed(process, address, allowed, 2 + turn / 3)
    print(f"{KILLS} SIGKILLs among four writers: {acknowledged:,} decisions acknowledged, {lost} lost")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles", type=Path)
    parser.add_argument("store")
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    with arguments.articles.open(encoding="utf-8") as lines:
        articles = list(map(json.loads, islice(lines, 0, None, 50)))
    with tempfile.TemporaryDirectory() as directory:
        store = shutil.copytree(arguments.store, f"{directory}/store", symlinks=True)
        started = time.monotonic()
        with start_desk(store) as (process, address):
            print(f"ready in {time.monotonic() - started:.1f} s, with {process.memory_info().rss / 1e6:,.0f} MB")
            measure_latencies(address, articles)
            measure_during_refresh(address, store, articles, arguments.seconds)
            print(f"afterwards {process.memory_info().rss / 1e6:,.0f} MB")
        measure_kills(store)


if __name__ == "__main__":
    main()
