"""Word, Markdown and text files: each is one article, or an error that says it is not."""

import pytest

from headweight import HeadweightError
from tests.readers.support import FIRE, FIRE_HEADLINE, LIBRARY, LIBRARY_HEADLINE, make_docx, read_rows

STYLES = '<w:style w:styleId="a3"><w:name w:val="Title"/></w:style>'
STYLES += '<w:style w:styleId="a5"><w:name w:val="Subtitle"/></w:style>'


def make_run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def make_paragraph(content, style="a", properties=""):
    runs = content if content.startswith("<") else make_run(content)
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{properties}</w:pPr>{runs}</w:p>'


def read_fields(path):
    (row,) = read_rows(path)
    return row["cause"] or (row["headline"], row["subheadline"], row["body"])


@pytest.mark.parametrize(
    "content",
    [
        f"<w:del><w:r><w:delText>5</w:delText></w:r></w:del><w:ins>{make_run('3')}</w:ins>",
        f"<w:moveFrom>{make_run('5')}</w:moveFrom><w:moveTo>{make_run('3')}</w:moveTo>",
        make_run("5", "<w:vanish/>") + make_run("5", "<w:strike/>") + make_run("3", '<w:strike w:val="0"/>'),
        f"<w:r><w:ruby><w:rt>{make_run('さん')}</w:rt><w:rubyBase>{make_run('3')}</w:rubyBase></w:ruby></w:r>",
        r"<w:r><w:fldChar/></w:r><w:r><w:instrText>EQ \* jc2 \o\ad(\s\up 9(</w:instrText></w:r>"
        "<w:r><w:instrText>さん),3)</w:instrText></w:r><w:r><w:fldChar/></w:r>",
    ],
)
def test_word_gives_the_text_as_edited_and_without_readings(write, content):
    before, after = FIRE.split("3")
    document = make_docx(make_paragraph(make_run(before) + content + make_run(after)))
    assert read_fields(write("a.docx", document)) == (None, None, FIRE)


def test_a_deleted_paragraph_mark_joins_two_paragraphs(write):
    document = make_paragraph(FIRE[:25], properties="<w:rPr><w:del/></w:rPr>") + make_paragraph(FIRE[25:])
    assert read_fields(write("a.docx", make_docx(document))) == (None, None, FIRE)


@pytest.mark.parametrize(
    ("heading", "subheadline"),
    [
        (make_paragraph(FIRE_HEADLINE, "a3") + make_paragraph("原因を調査", "a5"), "原因を調査"),
        (make_paragraph(FIRE_HEADLINE, "Heading1"), None),
        (make_paragraph(f"【見出し】{FIRE_HEADLINE}"), None),
        (make_paragraph(FIRE_HEADLINE), None),
    ],
)
def test_words_headline_is_styled_labelled_or_first(write, heading, subheadline):
    document = make_docx(heading + make_paragraph(FIRE), STYLES)
    assert read_fields(write("a.docx", document)) == (FIRE_HEADLINE, subheadline, FIRE)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", f"---\ntitle: {FIRE_HEADLINE}\n---\n# {FIRE_HEADLINE}\n\n{FIRE}"),
        ("a.md", f"\ufeff---\r\ntitle: '{FIRE_HEADLINE}'\r\n---\r\n{FIRE}\r\n"),
        ("a.txt", f'+++\ntitle = "{FIRE_HEADLINE}"\ndate = 2024-03-09\n+++\n{FIRE}'),
        ("a.md", f"# {FIRE_HEADLINE}\n{FIRE.replace('3', '~~5~~3')}[^1]<!-- 要確認 -->"),
        ("a.markdown", f"{FIRE_HEADLINE}\n===\n\n{FIRE.replace('、火災', '**、火災**')}\n\n{{{{< figure >}}}}"),
    ],
)
def test_markdown_in_each_form_gives_the_same_article(write, name, text):
    assert read_fields(write(name, text)) == (FIRE_HEADLINE, None, FIRE)


@pytest.mark.parametrize("front_matter", ["title: 速報: 火災", "title:火災", "a: &x [1]\ntitle: *x"])
def test_invalid_front_matter_is_rejected(write, front_matter):
    assert read_fields(write("a.md", f"---\n{front_matter}\n---\n{FIRE}")).startswith("invalid front matter")


def format_articles(layout, count=2):
    articles = [(FIRE_HEADLINE, FIRE), (LIBRARY_HEADLINE, LIBRARY), ("月見川でアユ解禁", "アユ釣りが解禁された。")]
    return "".join(layout.format(headline=headline, body=body) for headline, body in articles[:count])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", format_articles("{headline}\n2024/06/10 汐見新聞 朝刊 1ページ 90文字\n{body}\n\n")),
        ("a.txt", format_articles("2024年6月10日\n{headline}\n{body}\n")),
        ("a.txt", format_articles("見出し：{headline}\n本文：{body}\n")),
        ("a.txt", format_articles("【見出し】\n{headline}\n【本文】\n{body}\n")),
        ("a.txt", format_articles("{headline}\n{body}\n==========\n", 3)),
        ("a.txt", format_articles("http://example.com/1\n2024-01-05T06:00:00+0900\n{headline}\n{body}\n")),
        ("a.md", format_articles("# {headline}\n{body}\n")),
        ("a.md", format_articles("---\ntitle: {headline}\n---\n{body}\n")),
        ("a.docx", make_docx(format_articles(make_paragraph("{headline}", "Title") + make_paragraph("{body}")))),
        (
            "a.html",
            "<title>検索結果</title><h1>検索結果</h1>"
            + format_articles("<article><h2>{headline}</h2>{body}</article>"),
        ),
    ],
)
def test_several_articles_in_an_unknown_layout_stop_the_run(write, name, content):
    with pytest.raises(HeadweightError, match="holds several articles"):
        read_rows(write(name, content))


@pytest.mark.parametrize(
    "text",
    [
        f"{FIRE_HEADLINE}\n2024年3月9日\n{FIRE}\n■これまでの経緯\n{FIRE}\n■住民の声から\n{FIRE}",
        f"{FIRE}\n2023年1月5日\n最初の火災が発生\n{FIRE}\n2023年8月1日\n二度目の火災\n{FIRE}",
        f"{FIRE_HEADLINE}\n{FIRE}\n-----\nお問い合わせ先\n{FIRE}",
    ],
)
def test_subheads_and_a_chronology_are_one_article(write, text):
    assert read_fields(write("a.txt", text)) == (None, None, text)


@pytest.mark.parametrize(
    ("name", "content"), [("a.doc", b"\xd0\xcf\x11\xe0" * 9), ("a.docx", "文"), ("a.rtf", r"{\rtf1 a}")]
)
def test_other_word_processor_files_name_the_format_to_use(write, name, content):
    with pytest.raises(HeadweightError, match=r"docx|Word"):
        read_rows(write(name, content))
