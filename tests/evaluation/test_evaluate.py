import json
import random

import pytest
from click.testing import CliRunner

import headweight
from headweight import HeadweightError
from headweight.cli.main import headweight as command
from headweight.evaluation import api, bootstrap, dataset
from headweight.fitting import network
from headweight.fitting import summary as fit_summary
from headweight.sample import SAMPLE

ARTICLES = [json.loads(line) for line in SAMPLE.read_text(encoding="utf-8").splitlines()]
NOUNS = "台風 地震 大雨 津波 火山 選挙 予算 病院 学校 鉄道 空港 漁船 工場 銀行 裁判 警察 野球 映画 音楽 農家".split()  # noqa: SIM905


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 30)
    monkeypatch.setattr(network, "_STEPS", 400)
    monkeypatch.setattr(fit_summary, "_TERMS_PER_CORPUS", 20_000)


def select_columns(*columns):
    return [{name: article[name] for name in ("id", "body", *columns)} for article in ARTICLES]


def make_ending_weighted_articles(count):
    """Articles of five sentences of one length, whose headline is made of the last one's words."""
    draw = random.Random(0)
    articles = []
    for number in range(count):
        words = draw.sample(NOUNS, 10)
        body = "".join(f"{first}と{second}だ。" for first, second in zip(words[::2], words[1::2], strict=True))
        articles.append({"id": str(number), "body": body, "headline": f"{words[9]}の{words[8]}"})
    return articles


def test_the_command_prints_writes_and_draws_every_part(tmp_path):
    arguments = ["evaluate", str(SAMPLE), "-o", str(tmp_path / "r.json"), "--plots", str(tmp_path / "p"), "--seed", "3"]
    result = CliRunner().invoke(command, arguments, catch_exceptions=False)
    saved = json.loads((tmp_path / "r.json").read_text(encoding="utf-8"))
    table = saved["summaries"]["tables"][0]
    assert (saved["seed"], table["measure"], table["articles"], len(table["scores"])) == (3, "rouge-1", 38, 3 + 16)
    assert saved["tokenizer"] in result.output
    assert f"{table['scores']['hgs common']['30%']['value']:.3f}" in result.output
    assert f"{saved['matching']['all']['accuracy']['tfidf']['value']:.3f}" in result.output
    assert "intervals are wide" in result.output
    assert {path.stem for path in (tmp_path / "p").iterdir()} == {"headlines", "audit", "summaries", "neighbors"}


def test_the_order_of_the_input_changes_no_figure():
    forward, backward = (api.evaluate(articles, only="summaries") for articles in (ARTICLES, ARTICLES[::-1]))
    assert forward.to_json() == backward.to_json()
    assert forward.matching is None


def test_a_headline_that_is_the_reference_is_hidden_from_the_methods():
    as_headline = api.evaluate(select_columns("headline"), only="summaries").summaries
    moved = [
        {"id": article["id"], "body": article["body"], "references": [article["headline"]]} for article in ARTICLES
    ]
    assert as_headline.headline_is_reference
    assert as_headline.tables == api.evaluate(moved, only="summaries").summaries.tables


def test_lead_scores_as_calculated_against_gold_sentences():
    articles = [article | {"gold_sentences": [0]} for article in make_ending_weighted_articles(6)]
    table = api.evaluate(articles, only="summaries").summaries.tables[0]
    # Five sentences of 7 characters: the three lengths keep 4, 11 and 18 characters.
    expected = [2 * (4 / 7) / (4 / 7 + 1), 2 / (11 / 7 + 1), 2 / (18 / 7 + 1)]
    assert table.measure == "sentence-f"
    assert [score.value for score in table.scores["lead"].values()] == pytest.approx(expected)


def test_what_cannot_be_measured_is_said():
    result = api.evaluate(select_columns("references"))
    assert (result.matching, result.audit) == (None, None)
    assert any("evaluating headlines needs" in note for note in result.notes)
    for articles in (select_columns(), ARTICLES[:1]):
        with pytest.raises(HeadweightError, match="nothing can be measured"):
            api.evaluate(articles)


def test_a_large_corpus_is_sampled_and_says_so(monkeypatch):
    monkeypatch.setattr(api, "MAX_ARTICLES", 10)
    result = api.evaluate(ARTICLES)
    assert (result.matching["all"].articles, result.matching["all"].candidates) == (10, 38)
    assert result.summaries.tables[0].articles == 10
    assert sum("seeded sample of 10" in note for note in result.notes) == 2


def test_fit_learns_where_an_archive_puts_its_news_and_is_measured_on_other_articles(tmp_path):
    archive = tmp_path / "archive.jsonl"
    model_directory = tmp_path / "models"
    archive.write_text("\n".join(map(json.dumps, make_ending_weighted_articles(460))))
    assert (
        CliRunner().invoke(command, ["fit", str(archive), "-o", str(model_directory)], catch_exceptions=False).exit_code
        == 0
    )
    draft = ["選挙と予算だ。病院と学校だ。鉄道と空港だ。漁船と工場だ。銀行と裁判だ。"]
    assert headweight.summarize(draft, sentences=1, model=model_directory)[0]["summary"] == "銀行と裁判だ。"
    result = api.evaluate(archive, model=model_directory, only="summaries")
    assert 200 < result.held_out == result.summaries.tables[0].articles < 260
    assert result.summaries.tables[0].scores["fitted"]["30%"].value == 1


def test_fit_never_looks_at_the_test_split():
    articles = [
        article | {"split": "train" if int(article["id"]) < 200 else "test"}
        for article in make_ending_weighted_articles(230)
    ]
    changed = articles[:200] + [article | {"body": "雨だ。", "headline": "雨"} for article in articles[200:]]
    settings = headweight.Settings()
    first, second = (
        fit_summary.fit_summary_model([api.prepare_corpus(article, settings).dataset], settings)
        for article in (articles, changed)
    )
    assert first == second


def test_fit_refuses_a_small_corpus_and_writes_nothing(tmp_path):
    with pytest.raises(HeadweightError, match="at least 200"):
        headweight.fit(ARTICLES, tmp_path / "models")
    assert not (tmp_path / "models").exists()


def test_a_corpus_past_the_limit_is_refused_before_it_is_tokenized(monkeypatch):
    monkeypatch.setattr(dataset, "MAX_BODY_BYTES", 1000)
    monkeypatch.delattr(dataset, "analyze_articles")
    with pytest.raises(HeadweightError, match="give a sample"):
        headweight.evaluate(ARTICLES)


def test_saved_figures_hold_none_of_spark_s_credentials():
    spark = {"conf": {"spark.hadoop.fs.s3a.secret.key": "hunter2"}, "master": "sc://127.0.0.1/;token=hunter2"}
    result = api.evaluate(
        make_ending_weighted_articles(8), only="summaries", conf=headweight.Settings().replace(spark=spark)
    )
    saved = json.loads(result.to_json())["settings"]["spark"]
    assert (saved["conf"], saved["master"]) == ({}, "sc://127.0.0.1/")
