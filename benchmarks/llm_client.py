"""Measure the time that the language model's client adds to the endpoint's own: python -m benchmarks.llm_client

The endpoint is the tests' stand-in on 127.0.0.1, which answers after a fixed delay. The client's time includes
building the prompts, writing the cache, validating the answers and updating the rows.
"""

import argparse
import json
import os
import tempfile
import time

import headweight
from headweight.sample import SAMPLE
from tests.llm.server import approve_headline, run_server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay", type=float, default=2.0, help="the endpoint's seconds for each answer")
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=20, help="requests for each concurrent slot")
    arguments = parser.parse_args()
    sample = list(map(json.loads, SAMPLE.read_text("utf-8").splitlines()))
    count = arguments.concurrency * arguments.rounds
    articles = [sample[index % len(sample)] | {"id": str(index)} for index in range(count)]

    def respond(data: dict) -> dict:
        time.sleep(arguments.delay)
        return approve_headline(data)

    def time_audit(**options: object) -> float:
        start = time.perf_counter()
        headweight.audit(articles, workers=1, **options)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as cache, run_server(respond) as server:
        os.environ["XDG_CACHE_HOME"] = cache
        time_audit(dry_run=True, **server.options)  # Loads the libraries, the dictionary and the kernels.
        seconds = time_audit(llm_share=1, llm_concurrency=arguments.concurrency, **server.options) - time_audit()
    endpoint_seconds = arguments.delay * arguments.rounds
    print(f"{len(server.requests)} requests, at most {server.max_in_flight} in flight")
    print(f"{seconds:.1f} s, against the endpoint's {endpoint_seconds:.1f} s: {seconds / endpoint_seconds - 1:+.1%}")


if __name__ == "__main__":
    main()
