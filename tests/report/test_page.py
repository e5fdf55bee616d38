import json
import math
import re
import subprocess
import sys
import tomllib
from importlib.resources import files
from string import Formatter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import headweight
from headweight.base.errors import HeadweightError
from headweight.report import report
from headweight.report.breakdown import compute_breakdown
from headweight.report.text import MAX_BODY_CHARS, extract_snippet, split_by_marks
from headweight.sample import SAMPLE
from tests.report.support import HOSTILE, parse_file, read_points


@pytest.fixture(scope="module")
def page(sample, tmp_path_factory):
    return parse_file(report(sample, output=tmp_path_factory.mktemp("report") / "sample.html", lang="en").path)


@pytest.fixture(scope="module")
def audits(sample):
    return {row["id"]: row for row in headweight.audit(sample, explain=True)}


def test_flagged_headlines_come_first_then_the_riskiest(page, audits):
    expected = sorted(audits, key=lambda key: (not audits[key]["flagged"], -audits[key]["risk"], key))
    assert list(page.entries()) == list(page.listed()) == expected
    assert set(page.texts(".flagged .id")) == {key for key, row in audits.items() if row["flagged"]}


def test_a_finding_shows_its_span_its_reason_the_sentence_and_the_corrected_headline(page):
    entry = page.entries()["fire-2"]
    assert entry.texts(".headline mark") == ["5人"]
    assert "5人" in entry.texts(".reason")[0]
    assert entry.texts(".quote")[0].startswith("樫ノ浦市のトキワダ化成の工場で従業員4人がけがをした")
    assert entry.texts(".quote mark") == ["4人"]
    assert entry.copied() == {"Copy suggestion": "4人けがの工場火災、静電気で引火か　樫ノ浦"}
    assert "".join(page.pages()["fire-2"].texts(".body .evidence")) == entry.texts(".quote")[0]


def test_no_flag_is_without_a_reason_and_some_of_the_body(page, audits):
    for key, entry in page.entries().items():
        assert entry.texts(".headline") == [audits[key]["headline"]]
        assert len(entry.all(".reason")) == len(audits[key]["findings"])
        assert bool(entry.all(".quote")) == audits[key]["flagged"]


def test_points_add_up_to_the_fit_and_no_word_that_was_found_counts_against_it(page, audits):
    for key, article in page.pages().items():
        parts, total = read_points(article)
        assert not article.all(".changed")
        assert not article.all(".found .against")
        assert sum(parts) == pytest.approx(total)
        assert 1 / (1 + math.exp(-total)) == pytest.approx(audits[key]["fit"], abs=0.002)


@given(st.lists(st.floats(-0.3, 0.3), max_size=50), st.floats(-8, 8))
def test_a_breakdown_adds_up_to_any_stored_fit(contributions, logit):
    explanation = [{"kind": "term", "label": str(value), "value": 1, "contribution": value} for value in contributions]
    parts = compute_breakdown(explanation, 1 / (1 + math.exp(-logit)))
    assert sum(part.points for part in parts) == pytest.approx(logit, abs=0.01)


def test_the_summary_is_highlighted_in_place_after_astral_characters(page_of, sample):
    articles = [row | {"body": "😀𠮷" + row["body"]} for row in sample[:6]]
    shown = page_of(articles).pages()
    for row, summary in zip(articles, headweight.summarize(articles), strict=True):
        assert shown[row["id"]].texts(".body") == [row["body"]]
        assert "".join(shown[row["id"]].texts(".body .summary")) == summary["summary"] != ""
        assert shown[row["id"]].copied()["Copy summary"] == summary["summary"]


def test_the_digest_is_the_commands(page, sample):
    pages = page.pages()
    for row in headweight.summarize(sample, lines=3, chars=120):
        assert (
            "\n".join(pages[row["id"]].texts(".digest li"))
            == pages[row["id"]].copied()["Copy digest"]
            == row["summary"]
        )


def test_a_timeline_has_the_storys_articles_in_order_with_what_is_new(page, sample):
    story = headweight.stories(sample, id="fire-2").to_pylist()
    shown = page.pages("story")[story[0]["story_id"]]
    assert shown.texts(".timeline a") == [row["headline"] for row in story]
    added = page.pages()[story[1]["id"]].texts(".additions li")
    assert added == story[1]["new_text"][: len(added)] != []
    assert "".join(page.pages()[story[1]["id"]].texts(".body .added")) == shown.texts(".new")[1] == "".join(added)
    assert page.pages()["fire-2"].texts(".timeline a") == [row["headline"] for row in story if row["id"] != "fire-2"]


def test_kept_columns_are_shown_and_those_with_few_values_are_filters(page_of):
    rows = [
        {"id": f"a{n:03}", "body": f"橋の記事{n}。", "面": "社会" if n % 2 else "地域", "記者": f"記者{n}", "url": url}
        for n, url in enumerate(["https://news.example/1", "javascript:alert(1)", *[None] * 99])
    ]
    page = page_of(rows, keep=["面", "記者", "url", "body"])
    filters = {select.attributes["name"]: select.texts("option") for select in page.all("select")}
    assert (filters["kept.面"], "kept.記者" in filters) == (["All", "地域", "社会"], False)
    first, second, *_ = page.listed().values()
    assert first.texts(".kept") == ["面: 地域", "記者: 記者0", "url"]
    assert [link.attributes["href"] for link in first.all(".about a") + second.all(".about a")] == [rows[0]["url"]]
    assert (len(page.entries()), len(page.listed()), len(page.pages())) == (50, 101, 101)


def test_story_terms_are_shared_with_the_nearest_and_distinct_terms_are_not(page, sample):
    rows = {row["id"]: row for row in sample}
    article = page.pages()["hospital-3"]
    others = [rows["hospital-1"], rows["hospital-2"]]
    assert article.texts(".nearest a") == [row["headline"] for row in others]
    assert article.texts(".nearest .day")[0].startswith(others[0]["published"][:10])
    assert "カルテ" in "".join(article.texts(".common li"))
    assert "保守" in "".join(article.texts(".distinct li"))
    assert not any(term in row["body"] for term in article.texts(".distinct li") for row in others)
    assert not {"する", "いる"} & set(article.texts(".terms li"))


def test_the_slice_is_stated_and_the_distribution_covers_every_article(page_of, page, sample, audits):
    sliced = page_of(sample, top=1)
    assert list(sliced.listed()) == list(page.listed())[:1]
    assert "the riskiest 1." in sliced.texts(".notice")[0]
    assert f"not on this page: {len(page.all('.flagged')) - 1}." in sliced.texts(".notice")[0]
    expected = [sum(tenth <= row["fit"] * 10 < tenth + 1 for row in audits.values()) for tenth in range(10)]
    assert [int(row[1]) for row in sliced.rows("#fits")[1:]] == expected


SPANS = st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), max_size=4)


@given(st.text("a𠮷", max_size=10), SPANS, SPANS)
def test_each_character_has_the_marks_of_the_spans_that_cover_it(text, one, two):
    marks = {"one": one, "two": two}
    expected = [
        (character, [name for name, spans in marks.items() if any(start <= place < end for start, end in spans)])
        for place, character in enumerate(text)
    ]
    assert [
        (character, piece.marks.split()) for piece in split_by_marks(text, **marks) for character in piece.text
    ] == expected


def test_a_long_sentence_is_cut_around_the_word():
    assert extract_snippet("あ" * 50 + "4人" + "い" * 50, [(50, 52)], "right", 9) == [
        ("…", ""),
        ("あああ", ""),
        ("4人", "right"),
        ("いいいい…", ""),
    ]


def test_a_huge_article_is_cut_with_a_note(page_of):
    body = "市は新しい橋の工事を始めた。" * 5000
    [article] = page_of([{"headline": "橋の工事、" * 300, "body": body}]).pages().values()
    assert article.texts(".body") == [body[:MAX_BODY_CHARS]]
    assert f"{len(body) - MAX_BODY_CHARS:,} characters" in article.texts(".cut")[0]


def test_markup_adds_no_element_and_control_characters_are_replaced(page_of):
    page = page_of([*HOSTILE, {"id": "c", "headline": "橋\x1b[2J\u202eが開通", "body": "橋が開通した。"}])
    assert (len([script for script in page.all("script") if not script.attributes]), len(page.all("style"))) == (1, 1)
    assert not any(part.all("img") for part in [page, *page.pages().values()])
    assert page.pages()["c"].texts(".headline") == page.entries()["c"].texts(".headline") == ["橋\ufffd[2J\ufffdが開通"]


def test_the_japanese_page_has_no_english_of_its_own(page_of):
    rows = [{"id": "1", "headline": "橋の工事に13人", "body": "橋の工事に12人が加わる。"}, {"id": "2", "body": ""}]
    page = page_of(rows, lang="ja", max_reject_share=1)
    shown = page.texts("header") + page.texts("main") + [page.pages()["1"].text]
    assert set(re.findall("[A-Za-z]+", " ".join(shown))) <= {"ID", "JavaScript", "data"}


def test_rejects_are_counted_by_cause_and_files_are_named_without_folders(page_of, sample, tmp_path):
    rows = [
        sample[0],
        {"id": "a", "body": ""},
        {"id": "b"},
        {"body": "本文。", "published": "いつか"},
        {"body": "見出しなし。"},
    ]
    (source := tmp_path / "night.jsonl").write_text("\n".join(map(json.dumps, rows)))
    page = page_of(source, max_reject_share=1)
    assert [(row[0].partition(":")[0], row[1]) for row in page.rows("#rejects")] == [
        ("No body First at night.jsonl line 2", "2"),
        ("Unreadable date First at night.jsonl line 4", "1"),
    ]
    assert {"Rows read": "5", "Rejected": "3", "Scored": "2"}.items() <= dict(page.rows("#counts")).items()
    assert page.texts(".risk")[-1].strip() == "Not checked"
    assert "without a headline: 1" in page.texts(".notice")[0]
    assert str(tmp_path) not in page.text


def test_no_articles_make_an_empty_page(page_of):
    assert page_of([]).texts(".verdict") == ["Headlines to review: none of 0 "]


def test_the_latest_days_are_compared_with_the_earlier_ones(page_of):
    def on(time, topic, count):
        return [{"headline": topic, "body": f"{topic}の記事{n}。", "published": time} for n in range(count)]

    earlier = on("2025-01-08T23:59", "選挙", 19) + on("2025-01-01", "台風", 1)
    latest = on("2025-01-09T00:01", "台風", 1) + on("2025-01-09T20:00", "台風", 4) + on("2025-01-10", "地震", 1)
    page = page_of(earlier + latest)
    assert page.rows("#rising")[1:] == [["台風", "5 (83.3%)", "1 (5.0%)"]]
    assert "6 articles from 2025-01-09 on" in page.texts("#rising")[0]
    assert "no earlier articles" in page_of(on("2025-01-09", "台風", 9)).texts("#rising")[0]


def test_both_languages_fill_the_same_blanks():
    strings = tomllib.loads((files("headweight.report") / "assets/strings.toml").read_text(encoding="utf-8"))
    for key, texts in strings.items():
        ja, en = (sum(part[1] is not None for part in Formatter().parse(texts[lang])) for lang in ("ja", "en"))
        assert ja == en, key


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top": 0}, "report.top"),
        ({"lang": "fr"}, "report.lang"),
        ({"output": "news.csv"}, "must end in .html"),
        ({"output": "missing/report.html"}, "directory that exists"),
        ({"articles": "report.html"}, "also an input"),
        ({"articles": "missing.jsonl"}, "missing.jsonl"),
        ({"articles": None}, "give articles"),
        ({"articles": None, "store": "missing"}, "not a store"),
    ],
)
def test_a_refusal_leaves_the_last_report(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "report.html").write_text("yesterday")
    with pytest.raises(HeadweightError, match=message):
        report(**{"articles": SAMPLE} | options)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"report.html": "yesterday"}


def test_the_command_writes_japanese_by_default_and_imports_no_spark(released_store, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "headweight", "report", "--store", released_store]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "pyspark" not in done.stderr
    assert done.stdout == ""
    assert parse_file(tmp_path / "report.html").texts("title") == ["見出し点検レポート"]
