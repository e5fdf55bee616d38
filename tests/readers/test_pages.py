import pytest

from tests.readers.newsroom import BODY, FIRST, HEAD, HTML, SECOND
from tests.readers.support import read_rows

OTHERS = "<ul>" + '<li><a href="/2">港まつり、雨で中止。</a></li>' * 9 + "</ul>"
LAYOUTS = {
    "table": f"<table><tr><td>{OTHERS}</td><td><h1>{HEAD}</h1>{FIRST}<br><br>{SECOND}</td></tr></table>",
    "lead by the headline": f"<div><h1>{HEAD}</h1><p>{FIRST}</p></div><div class=b><p>{SECOND}</p></div>{OTHERS}",
    "sections": f"<main><h1>{HEAD}</h1><section><p>{FIRST}</p></section><section><p>{SECOND}</p></section></main>",
    "marked body": f"<h1>{HEAD}</h1><p>この記事は、1分で読めます。</p><div itemprop=articleBody>{HTML}</div>",
    "linked headline": f"<form><h1><a href=/m1>{HEAD}</a></h1><div class=entry>{HTML}</div></form>",
    "no heading": f"<header><h1><a href='/'>汐見野日報</a></h1></header><div>{HTML}</div>",
    "misleading classes": f"<article><h1>{HEAD}</h1><p class=pr-4><a class=tag>{FIRST[:4]}</a>{FIRST[4:]}</p>"
    f"<div class=ad>今なら、半額です。</div><p>{SECOND}</p></article>",
    "headline in a div": f"<div class=post-title>{HEAD}</div><div class=post-meta>閲覧、3</div><div>{HTML}</div>",
    "cards": f"<article><h2>港まつり</h2><p>雨で中止。</p></article><article><h1>{HEAD}</h1>{HTML}</article>",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_article_is_found_in_each_layout(write, layout):
    row = read_layout(write, LAYOUTS[layout])
    assert (row["headline"], row["body"]) == (HEAD, BODY)


def read_layout(write, layout):
    (row,) = read_rows(
        write("a.html", f"<html><head><title>{HEAD} - 汐見野日報</title></head><body>{layout}</body></html>")
    )
    return row


@pytest.mark.parametrize(
    "line",
    [
        "広告",
        "スポンサーリンク",
        "広告の後にも続きます",
        "（1/3ページ）",
        "前へ 1 2 3 次へ",
        "次のページ：漁協の思惑",
        "【関連記事】港まつり中止",
    ],
)
def test_advertisement_labels_and_pagers_are_dropped(write, line):
    assert read_layout(write, f"<h1>{HEAD}</h1><div><p>{FIRST}</p><p>{line}</p><p>{SECOND}</p></div>")["body"] == BODY


@pytest.mark.parametrize(
    "prompt",
    [
        "この記事は有料記事です。残り886文字",
        "残り：886文字／全文：1,200文字",
        "続きを読むには会員登録が必要です。",
        "ここから先は有料会員限定",
        "有料会員になると、全文をお読みいただけます。",
    ],
)
def test_the_body_ends_at_a_paywalls_prompt(write, prompt):
    layout = f"<h1>{HEAD}</h1><div><p>会員限定</p>{HTML}<p>{prompt}</p><p>今なら、初月は半額です。</p></div>"
    assert read_layout(write, layout)["body"] == BODY


@pytest.mark.parametrize(
    "sentence",
    ["この先は有料道路になります。", "電子版の有料会員は3万人を超えた。", "この記事は購読者の反響を呼んだ。"],
)
def test_a_sentence_about_subscriptions_is_no_prompt(write, sentence):
    assert read_layout(write, f"<h1>{HEAD}</h1><div>{HTML}<p>{sentence}</p></div>")["body"] == f"{BODY}\n\n{sentence}"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("<p>2024年3月9日 7:30</p>", "", "2024-03-09 07:30"),
        ("", "<div><span>社会</span> <span>2024/3/9 7:30</span> 山田花子</div>", "2024-03-09 07:30"),
        ("", "<p>2024/3/9 7:30 (2024/3/9 9:00更新)</p>", "2024-03-09 07:30"),
        ("<div id=header>2024年4月1日</div>", "", None),
        ("", "<p>開催日：2024年4月1日</p>", None),
    ],
)
def test_the_date_beside_the_headline_is_the_articles(write, before, after, expected):
    published = read_layout(write, f"{before}<h1>{HEAD}</h1>{after}<div>{HTML}</div>")["published"]
    assert (published and f"{published:%F %R}") == expected
