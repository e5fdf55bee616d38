"""The measurements that are made inside one Python process. `speed.py` starts it, and reads its JSON."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import headweight


def measure_latency(store: str, drafts: str) -> dict[str, float]:
    """Return the median milliseconds for one unseen article, by function, after a warm-up on others."""
    import fugashi

    with Path(drafts).open(encoding="utf-8") as file:
        articles = [json.loads(line) for line in islice(file, 600)]
    tagger = fugashi.Tagger("-Owakati")

    def measure_median(work: Callable[[dict[str, str]], object]) -> float:
        times = []
        for article in articles:
            started = time.perf_counter()
            work(article)
            times.append(time.perf_counter() - started)
        return 1000 * statistics.median(times[100:])

    found = {
        "MeCab": measure_median(lambda article: (tagger.parse(article["headline"]), tagger.parse(article["body"])))
    }
    for name in ("summarize", "keywords", "audit", "match"):
        found[name] = measure_median(lambda article, name=name: getattr(headweight, name)([article], store=store))
    return found


def call_function(name: str, source: str, output: str) -> dict[str, float]:
    """Call the function `name` of the Python API once."""
    if name == "report":
        from headweight.report import report

        report(source, output=output)
    else:
        getattr(headweight, name)(source)
    return {}


if __name__ == "__main__":
    print(json.dumps({"latency": measure_latency, "call": call_function}[sys.argv[1]](*sys.argv[2:])))
