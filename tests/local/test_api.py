import json
import math
import random
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import headweight
from headweight import HeadweightError
from headweight.sample import SAMPLE
from tests import reference

COMMANDS = [headweight.summarize, headweight.keywords, headweight.neighbors, headweight.audit, headweight.match]


def collect_floats(value):
    if isinstance(value, dict | list):
        return [n for part in (value.values() if isinstance(value, dict) else value) for n in collect_floats(part)]
    return [value] if isinstance(value, float) else []


def test_lists_tables_frames_and_files_give_the_same_rows(sample):
    expected = headweight.summarize(sample).to_pylist()
    assert [row["id"] for row in expected] == [article["id"] for article in sample]
    for articles in (pa.Table.from_pylist(sample), pd.DataFrame(sample), SAMPLE, str(SAMPLE), [SAMPLE]):
        assert headweight.summarize(articles).to_pylist() == expected


@pytest.mark.parametrize("command", COMMANDS)
def test_rows_depend_neither_on_input_order_nor_on_workers(command, monkeypatch):
    monkeypatch.setattr("headweight.corpus.analyze.MIN_BLOCK_BYTES", 1000)
    articles = reference.generate_corpus(600, seed=8)
    shuffled = random.Random(0).sample(articles, len(articles))
    in_order = command(articles, workers=1)
    mixed = command(shuffled, workers=2)
    assert sorted(in_order, key=lambda row: row["id"]) == sorted(mixed, key=lambda row: row["id"])


THREADED_SCRIPT = """
import json, sys
from concurrent.futures import ThreadPoolExecutor
import headweight
from headweight.corpus import analyze
from headweight.text import lexicon, tokens

articles, analyze.MIN_BLOCK_BYTES = json.load(sys.stdin), 1
# A forked worker would inherit this lock, held, and wait for ever.
with tokens.get_tokenizer(lexicon.Lexicon())._lock, ThreadPoolExecutor(2) as pool:
    calls = [pool.submit(headweight.keywords, articles, top=0, workers=2) for _ in range(2)]
print(json.dumps([call.result().to_pylist() for call in calls]))
"""


def test_threads_of_an_unguarded_script_can_tokenize_at_once(tmp_path):
    articles = reference.generate_corpus(20, seed=8)
    (script := tmp_path / "script.py").write_text(THREADED_SCRIPT)
    run = subprocess.run(
        [sys.executable, script], input=json.dumps(articles), capture_output=True, text=True, timeout=90, check=True
    )
    assert (json.loads(run.stdout), run.stderr) == ([headweight.keywords(articles, top=0).to_pylist()] * 2, "")


@pytest.mark.parametrize("command", COMMANDS)
def test_no_articles_give_an_empty_table(command):
    assert command([]).table.num_rows == 0


@pytest.mark.parametrize("method", ["fitted", "tfidf", "tf-ratio", "smart", "hgs"])
@pytest.mark.parametrize("bodies", [["首相が辞任した。後任は未定だ。"], ["！？"], ["……。", "首相が辞任した。"]])
def test_a_corpus_of_one_and_a_body_without_terms_have_defined_summaries(bodies, method):
    rows = headweight.summarize(bodies, method=method).to_pylist()
    assert [row["summary"] and row["summary"] in body for row, body in zip(rows, bodies, strict=True)] == [True] * len(
        rows
    )
    assert all(map(math.isfinite, collect_floats(rows)))


@settings(max_examples=60)
@given(st.lists(st.tuples(st.text(max_size=20), st.text(min_size=1, max_size=80)), min_size=1, max_size=3))
def test_any_text_is_scored_or_rejected(pairs):
    articles = [{"id": str(n), "headline": headline, "body": body} for n, (headline, body) in enumerate(pairs)]
    for command in (headweight.summarize, headweight.audit):
        result = command(articles, max_reject_share=1)
        assert len(result) + len(result.rejects) == len(articles)
        assert all(map(math.isfinite, collect_floats(result.to_pylist())))


@pytest.mark.parametrize("sentence", ["株価が上昇し", "株価が上昇した。"])
def test_every_term_of_a_huge_article_is_counted(sentence):
    repeats = 300_000 // len(sentence)
    articles = [{"id": "huge", "body": sentence * repeats}, {"id": "other", "body": "雨だ。"}]
    rows = headweight.keywords(articles, top=0, method="tfidf", view="plain")
    weights = {row["term"]: row["weight"] for row in rows}
    assert weights["株価"] == weights["上昇"] == pytest.approx(repeats * math.log(2))


def test_a_sentence_without_an_ending_does_not_run_into_the_next():
    assert (
        headweight.summarize(["成績は16勝3\n\n5人が表彰された。"], ratio=1)[:1][0]["summary"]
        == "成績は16勝3\n5人が表彰された。"
    )


def test_an_explanation_adds_up_to_its_score(sample):
    for method in ("fitted", "hgs"):
        for row in headweight.summarize(sample, method=method, explain=True):
            sums = [sum(term["contribution"] for term in terms) for terms in row["explanation"]]
            assert sums == pytest.approx([sentence["score"] for sentence in row["sentences"]])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ratio": 0}, "summary.ratio"),
        ({"ratio": math.nan}, "summary.ratio"),
        ({"ratio": 0.2, "chars": 10}, "only one of"),
        ({"method": "lead"}, "summary.method"),
        ({"neighbors": 0}, "neighbors.size"),
        ({"model": "nowhere"}, "cannot read the model"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(HeadweightError, match=cause):
        headweight.summarize(["雨だ。"], **options)


def test_a_notebook_shows_markup_as_text():
    page = headweight.summarize([{"id": "<i>", "body": "<script>雨</script>が降った。"}])._repr_html_()
    assert "&lt;script&gt;雨" in page
    assert "<script>" not in page
    assert "<i>" not in page


def test_local_mode_never_imports_spark():
    program = "import sys, headweight; headweight.audit(['雨だ。']); sys.exit('pyspark' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
