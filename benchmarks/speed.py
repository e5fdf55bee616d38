"""Time every feature through every interface, beside its peers, as whole processes with default settings.

    python benchmarks/speed.py DATA WORK [--only GROUP...] [--seed N] [--plot FILE]

DATA holds the two corpora (see docs/training.md). WORK takes about 15 GB, and the `scale` group
20 GB of temporary space. Prints Markdown tables.
"""

import argparse
import json
import os
import shutil
import sys
from collections.abc import Iterator
from functools import cache, partial
from itertools import count
from pathlib import Path

from corpora import FORMATS, Corpora
from events import configure_event_log, count_shuffled_bytes
from measure import Measurement, measure

from training.tables import render_table

HERE = Path(__file__).parent
SIZES = (1, 3425, 100_000)
LARGE = 100_000
HUGE = 1_000_000
Table = Iterator[list[str]]


def format_measurement(run: Measurement) -> str:
    return f"{run.seconds:.{2 if run.seconds < 10 else 1}f} s, {run.megabytes:,.0f} MB"


def format_ratio(ours: Measurement, other: Measurement) -> str:
    return f"{other.seconds / ours.seconds:.2f}x the speed, {ours.megabytes / other.megabytes:.2f}x the memory"


def format_comparison(work: str, ours: Measurement, name: str, other: Measurement) -> list[str]:
    return [work, format_measurement(ours), f"{name}: {format_measurement(other)}", format_ratio(ours, other)]


class Benchmark:
    """Each `measure_` method is a group, which yields a header and then rows. Measurements are cached across groups."""

    def __init__(self, corpora: Corpora, with_huge: bool) -> None:
        self._corpora = corpora
        self._with_huge = with_huge
        self._output_directory = corpora.work / "out"
        shutil.rmtree(self._output_directory, ignore_errors=True)
        self._output_directory.mkdir(parents=True)
        os.environ["XDG_CACHE_HOME"] = str(self._output_directory / "cache")
        os.environ["PYSPARK_PYTHON"] = sys.executable  # For spark-submit and the Spark SQL peer.
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Otherwise every process would recompile its imports.
        for name in ("_run_command", "_call_function", "_build_store", "_submit_job", "_run_peer"):
            setattr(self, name, cache(getattr(self, name)))
        os.environ["NUMBA_CACHE_DIR"] = str(self._output_directory / "numba")

    def measure_first(self) -> Table:
        """Time first runs. This must be the first group, while the caches are empty as after an installation."""
        yield ["Work", "First", "A later one", "Ratio"]
        audit = partial(measure, "-m", "headweight", "audit", self._corpora.generate(30))
        runs = (
            self._run_job(self._corpora.generate(200), "--store", self._output_directory / f"first-{number}")
            for number in count()
        )
        for name, work in {"`audit` of 30 articles": audit, "`run` of 200": partial(next, runs)}.items():
            first, later = work().seconds, work().seconds
            yield [name, f"{first:.2f} s", f"{later:.2f} s", f"{first / later:.2f}x"]

    def measure_peers(self) -> Table:
        yield ["Work", "headweight", "Peer", "Against the peer"]
        corpora = self._corpora
        large = self._corpora.generate(LARGE)
        for name, source in (
            ("Wikinews", corpora.get_wikinews()),
            ("livedoor", corpora.get_livedoor()),
            ("100,000", large),
        ):
            peer = self._run_peer("sklearn_pipeline", source)
            yield format_comparison(
                f"`summarize`, {name}", self._run_command("summarize", source), "scikit-learn", peer
            )
        yield format_comparison(
            "`summarize`, 100,000", self._run_command("summarize", large), "MeCab", self._run_peer("mecab_floor", large)
        )
        yield format_comparison(
            "`run`, 100,000", self._build_store(large), "scikit-learn", self._run_peer("sklearn_pipeline", large)
        )
        yield format_comparison(
            "`run` through spark-submit, 100,000",
            self._submit_job(large),
            "scikit-learn",
            self._run_peer("sklearn_pipeline", large),
        )
        sql = self._run_peer("spark_sql_pipeline", corpora.get_wikinews())
        yield format_comparison("`run`, Wikinews", self._build_store(corpora.get_wikinews()), "Spark SQL", sql)
        for name in ("bm25s", "sklearn"):
            peer = measure(
                HERE / "peers" / "matchers.py", name, corpora.generate(20_000), self._output_directory / "peer.parquet"
            )
            yield format_comparison("`match`, 20,000", self._run_command("match", corpora.generate(20_000)), name, peer)

    def measure_latency(self) -> Table:
        yield ["One article against a store of 100,000", "Warm API", "Against MeCab", "Cold CLI", "Against the imports"]
        self._build_store(large := self._corpora.generate(LARGE))
        store = self._get_store_path(large)
        one = self._corpora.generate(1, first_id=HUGE)
        first = measure("-m", "headweight", "summarize", one, "--store", store)
        warm = json.loads(measure(HERE / "in_process.py", "latency", store, self._corpora.generate(1000, HUGE)).output)
        imports = measure("-c", "import fugashi, pyarrow.parquet, scipy.sparse", repeats=7)
        mecab = warm.pop("MeCab")
        for command, ms in warm.items():
            cold = measure("-m", "headweight", command, one, "--store", store, repeats=7).seconds
            yield [
                f"`{command}`",
                f"{ms:.2f} ms",
                f"{ms / mecab:.1f}x",
                f"{cold:.2f} s",
                f"{cold / imports.seconds:.2f}x",
            ]
        yield ["MeCab alone; the imports alone", f"{mecab:.3f} ms", "", f"{imports.seconds:.2f} s", ""]
        yield ["First use of a version, which builds its index", "", "", f"{first.seconds:.2f} s", ""]

    def measure_scale(self) -> Table:
        yield ["Work", "Measured", "Compared with", "Time"]
        large, huge = (self._build_store(self._corpora.generate(size)) for size in (LARGE, HUGE))
        yield [
            "`run`, 1,000,000",
            format_measurement(huge),
            "the build of 100,000",
            f"{huge.seconds / large.seconds:.1f}x",
        ]
        for name, run, size in (("100,000", large, LARGE), ("1,000,000", huge, HUGE)):
            shuffled = count_shuffled_bytes(self._get_event_log_path(self._corpora.generate(size)))
            yield [
                f"An article of {name}",
                f"{1e3 * run.cpu_seconds / size:.2f} ms of CPU",
                f"{shuffled / size / 1e3:.1f} kB shuffled",
                "",
            ]
        store = self._get_store_path(self._corpora.generate(HUGE))
        edits, deletions = self._corpora.generate_corrections(HUGE, 50, 10)
        additions = self._run_job(self._corpora.generate(1000, HUGE), "--store", store)
        store_copy = shutil.copytree(store, self._output_directory / "store_copy", symlinks=True, copy_function=os.link)
        revising = [self._corpora.generate(1000, 2 * HUGE), edits, "--delete", deletions]
        refreshes = {
            "Refresh of 1,000 into 1,000,000": additions,
            "The same with 50 edits and 10 deletions, all over the archive": self._run_job(*revising, "--store", store),
            "The same with the store at a Hadoop URI": self._run_job(
                *revising, *self._configure_hadoop_uri(store_copy)
            ),
        }
        for name, refresh in refreshes.items():
            yield [name, format_measurement(refresh), "the full build", f"{refresh.seconds / huge.seconds:.1%}"]

    def measure_skew(self) -> Table:
        yield ["100,000 articles", "Skewed", "Against normal"]
        normal = self._corpora.generate(LARGE)
        word = self._corpora.generate_with_shared_word(LARGE)
        wire = self._corpora.generate_with_wire_copies(LARGE, 20_000)
        for name, source in (("one word in every headline", word), ("20,000 copies of one story", wire)):
            yield [
                f"`run`, {name}",
                format_measurement(self._build_store(source)),
                format_ratio(self._build_store(source), self._build_store(normal)),
            ]
            for command in ("summarize", "match"):
                skewed = self._run_command(command, source)
                yield [
                    f"`{command}`, {name}",
                    format_measurement(skewed),
                    format_ratio(skewed, self._run_command(command, normal)),
                ]

    def measure_workers(self) -> Table:
        yield ["100,000 articles", "One worker", "Two, against one"]
        large = self._corpora.generate(LARGE)
        one = self._run_command("summarize", large, "--workers=1")
        yield ["`summarize`", format_measurement(one), format_ratio(self._run_command("summarize", large), one)]
        one = self._run_job(large, "--store", self._output_directory / "one", "--master=local[1]")
        yield ["`run`", format_measurement(one), format_ratio(self._build_store(large), one)]

    def measure_recall(self) -> Table:
        yield ["Corpus", "Nearest 10 bodies", "Nearest 29 bodies", "Best headline"]
        corpora = self._corpora
        sources = {
            "Wikinews": corpora.get_wikinews(),
            "livedoor": corpora.get_livedoor(),
            "100,000": corpora.generate(LARGE),
        }
        for name, source in (sources | ({"1,000,000": corpora.generate(HUGE)} if self._with_huge else {})).items():
            self._build_store(source)
            # Scoring every one of a million headlines takes seconds an article.
            searches = ("neighbors", "headlines") if name in sources else ("neighbors",)
            found = (
                json.loads(measure(HERE / "recall.py", search, self._get_store_path(source)).output)
                for search in searches
            )
            yield [name, *(f"{share:.3f}" for shares in found for share in shares), ""][:4]

    def measure_features(self) -> Table:
        yield ["Feature", "Interface", *(f"{size:,}" for size in SIZES)]
        sources = [self._corpora.generate(size) for size in SIZES]
        for command in ("summarize", "keywords", "stories", "match", "audit", "report", "evaluate"):
            inputs = sources[1:] if command == "evaluate" else sources  # `evaluate` needs more than one article.
            blank = [""] * (len(sources) - len(inputs))
            yield [
                f"`{command}`",
                "CLI",
                *blank,
                *(format_measurement(self._run_command(command, source)) for source in inputs),
            ]
            # The API differs from the command by a fixed cost, which the largest size would not show.
            yield [
                "",
                "Python API",
                *blank,
                *(format_measurement(self._call_function(command, source)) for source in inputs[:-1]),
                "",
            ]
        digests = (self._run_command("summarize", source, "--lines=3", "--chars=120") for source in sources)
        yield ["`summarize --lines 3 --chars 120`", "CLI", *map(format_measurement, digests)]
        yield [
            "`match --one-to-one`",
            "CLI",
            *(format_measurement(self._run_command("match", s, "--one-to-one")) for s in sources),
        ]
        yield ["`run`", "Spark", *(format_measurement(self._build_store(source)) for source in sources)]
        yield ["", "spark-submit", *(format_measurement(self._submit_job(source)) for source in sources)]
        stores = [
            shutil.copytree(self._get_store_path(source), self._output_directory / f"copy-{source.stem}")
            for source in sources
        ]
        increments = [self._corpora.generate(max(1, size // 100), HUGE) for size in SIZES]
        yield [
            "Refresh with 1%",
            "Spark",
            *(format_measurement(self._run_job(n, "--store", s)) for n, s in zip(increments, stores, strict=True)),
        ]
        yield [
            "`report --store`",
            "CLI",
            *(format_measurement(self._run_command("report", f"--store={store}")) for store in stores),
        ]
        yield [
            "`run --rescore`",
            "Spark",
            *(format_measurement(self._run_job("--store", store, "--rescore")) for store in stores),
        ]
        jobs = (
            measure("-m", "headweight", "match-job", s, "-o", self._output_directory / f"matched-{s.stem}")
            for s in sources
        )
        yield ["`match-job`", "Spark", *map(format_measurement, jobs)]

    def measure_formats(self) -> Table:
        yield ["Format", "Interface", *(f"{size:,}" for size in SIZES)]
        for suffix in FORMATS[1:]:  # `features` has JSON Lines.
            sources = [self._corpora.convert(size, suffix) for size in SIZES]
            yield [suffix, "CLI", *(format_measurement(self._run_command("summarize", source)) for source in sources)]
            yield [
                "",
                "Python API",
                *(format_measurement(self._call_function("summarize", source)) for source in sources),
            ]
            yield ["", "Spark", *(format_measurement(self._build_store(source)) for source in sources)]

    def measure_html(self) -> Table:
        yield ["100,000 articles", "HTML bodies", "Plain", "Against plain"]
        sources = [self._corpora.convert(LARGE, suffix) for suffix in ("html.jsonl", "jsonl")]
        for work, run in {"`summarize`": partial(self._run_command, "summarize"), "`run`": self._build_store}.items():
            marked_up, plain = map(run, sources)
            yield [
                work,
                format_measurement(marked_up),
                format_measurement(plain),
                f"{marked_up.seconds / plain.seconds:.2f}x",
            ]

    def plot(self, target: Path) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(6.4, 4), layout="constrained")
        axes = figure.subplots()
        lines = {
            "scikit-learn pipeline": (lambda source: self._run_peer("sklearn_pipeline", source), LARGE),
            "headweight run (Spark)": (self._build_store, HUGE if self._with_huge else LARGE),
            "headweight summarize": (lambda source: self._run_command("summarize", source), LARGE),
            "MeCab alone": (lambda source: self._run_peer("mecab_floor", source), LARGE),
        }
        for label, (run, largest) in lines.items():
            sizes = [size for size in (3425, 20_000, LARGE, HUGE) if size <= largest]
            axes.loglog(sizes, [run(self._corpora.generate(size)).seconds for size in sizes], "o-", label=label)
        axes.set(xlabel="articles", ylabel="seconds, whole process")
        axes.grid(alpha=0.3)
        axes.legend()
        figure.savefig(target, dpi=110)

    def _run_command(self, command: str, source: object, *options: str) -> Measurement:
        output = self._output_directory / {"report": "page.html", "evaluate": "scores.json"}.get(
            command, "result.parquet"
        )
        return measure(
            "-m", "headweight", command, source, "-o", output, *options, repeats=_choose_repeats(source, command)
        )

    def _run_peer(self, name: str, source: Path) -> Measurement:
        script = HERE / "peers" / f"{name}.py"
        return measure(
            script, source, self._output_directory / f"{name}.parquet", repeats=_choose_repeats(source, name)
        )

    def _call_function(self, function: str, source: Path) -> Measurement:
        return measure(HERE / "in_process.py", "call", function, source, self._output_directory / "page.html")

    def _build_store(self, source: Path) -> Measurement:
        return self._run_job(
            source, "--store", self._get_store_path(source), *configure_event_log(self._get_event_log_path(source))
        )

    def _submit_job(self, source: Path) -> Measurement:
        submit = Path(sys.executable).with_name("spark-submit")
        store = self._output_directory / f"submitted-{source.name}"
        return measure("--master=local[*]", HERE.parent / "jobs" / "run.py", source, "--store", store, program=submit)

    def _run_job(self, *arguments: object) -> Measurement:
        return measure("-m", "headweight", "run", *arguments)

    def _configure_hadoop_uri(self, store: Path) -> list[object]:
        """Return the options of a run that accesses `store` through Hadoop's file system API, as on HDFS or S3."""
        mount = f'"spark.hadoop.fs.viewfs.mounttable.bench.link./out" = {json.dumps(store.parent.as_uri())}'
        (conf := self._output_directory / "mount.toml").write_text(f"[spark.conf]\n{mount}\n")
        return ["--store", f"viewfs://bench/out/{store.name}", "--conf", conf]

    def _get_store_path(self, source: Path) -> Path:
        return self._output_directory / f"store-{source.name}"

    def _get_event_log_path(self, source: Path) -> Path:
        return self._output_directory / f"events-{source.name}"


def _choose_repeats(source: object, work: str) -> int:
    """Return 3 for a run of a few seconds, whose time varies most, and otherwise 1."""
    is_short = isinstance(source, Path) and source.is_file() and source.stat().st_size < 30e6
    return 3 if is_short and work not in ("evaluate", "spark_sql_pipeline") else 1


def main() -> None:
    groups = ["first", "peers", "latency", "recall", "scale", "skew", "workers", "features", "formats", "html"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=groups, default=groups)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    benchmark = Benchmark(Corpora(arguments.data, arguments.work.resolve(), arguments.seed), "scale" in arguments.only)
    for group in arguments.only:
        print(f"\n## {group}\n")
        print(render_table(getattr(benchmark, f"measure_{group}")()), flush=True)
    if arguments.plot:
        benchmark.plot(arguments.plot)


if __name__ == "__main__":
    main()
