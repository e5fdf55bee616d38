"""For every container format, the items put in are exactly those accepted, skipped and rejected."""

import base64
import gzip
import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.readers.support import (
    load_files,
    make_component,
    make_news_item,
    make_newsml,
    make_parquet,
    make_post,
    make_tar,
    make_workbook,
    make_zip,
)

NAMESPACES = 'xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:wp="http://wordpress.org/export/1.2/"'


def make_rows(items):
    return [{"id": key, "body": body} for key, body, _ in items]


def make_json_lines(items):
    return "".join(json.dumps(row) + "\n" for row in make_rows(items))


def make_newsml1_items(items):
    return [
        make_news_item(make_component(f"見出し{key}", body, "Photo" if is_picture else "Main"), item_id=key)
        for key, body, is_picture in items
    ]


def make_ninjs_items(items):
    return [
        {"uri": key, "type": "picture" if is_picture else "text", "body_text": body} for key, body, is_picture in items
    ]


def make_g2(items):
    elements = (
        f'<newsItem guid="{key}"><itemMeta><itemClass qcode="ninat:{"picture" if is_picture else "text"}"/></itemMeta>'
        f'<contentSet><inlineData encoding="base64">{base64.b64encode(body.encode()).decode()}</inlineData>'
        "</contentSet></newsItem>"
        for key, body, is_picture in items
    )
    return f"<newsMessage><itemSet>{''.join(elements)}</itemSet></newsMessage>"


def make_wxr(items):
    elements = (
        f"<item><guid>{key}</guid><content:encoded>{body}</content:encoded><wp:status>publish</wp:status>"
        f"<wp:post_type>{'attachment' if is_picture else 'post'}</wp:post_type></item>"
        for key, body, is_picture in items
    )
    return f"<rss {NAMESPACES}><channel>{''.join(elements)}</channel></rss>"


def make_template_writer(template, wrapper="{}"):
    return lambda items: wrapper.format("".join(template.format(key=key, body=body) for key, body, _ in items))


# Each format's writer, and the number of wrappers that it adds, which are skipped.
WITH_PICTURES = {
    "newsml1.xml": (lambda items: make_newsml(*make_newsml1_items(items)), 0),
    "nested.xml": (
        lambda items: make_newsml(
            make_news_item(f"<NewsComponent>{''.join(make_newsml1_items(items))}</NewsComponent>")
        ),
        1,
    ),
    "g2.xml": (make_g2, 0),
    "wxr.xml": (make_wxr, 0),
    "ninjs.json": (lambda items: json.dumps(make_ninjs_items(items)), 0),
    "posts.json": (
        lambda items: json.dumps(
            [make_post(key, body=body, type="attachment" if is_picture else "post") for key, body, is_picture in items]
        ),
        0,
    ),
}
TEXT_ONLY = {
    "a.jsonl": make_json_lines,
    "a.jsonl.gz": lambda items: gzip.compress(make_json_lines(items).encode()),
    "a.json": lambda items: json.dumps({"articles": make_rows(items)}, indent=1),
    "a.csv": make_template_writer("{key},{body}\n", "id,body\n{}"),
    "a.xlsx": lambda items: make_workbook([["id", "body"], *([key, body] for key, body, _ in items)]),
    "a.parquet": lambda items: make_parquet({"id": [item[0] for item in items], "body": [item[1] for item in items]}),
    "a.zip": lambda items: make_zip({f"{key}.txt": body for key, body, _ in items}),
    "a.tar.gz": lambda items: make_tar({f"{key}.md": body for key, body, _ in items}),
    "a.rss": make_template_writer("<item><guid>{key}</guid><description>{body}</description></item>", "<rss>{}</rss>"),
    "a.atom": make_template_writer("<entry><id>{key}</id><content>{body}</content></entry>", "<feed>{}</feed>"),
    "mainichi.txt": make_template_writer("＼ＩＤ＼{key}\n＼Ｔ１＼見出し\n＼Ｔ２＼{body}\n"),
    "movabletype.txt": make_template_writer("TITLE: 見出し\nBASENAME: {key}\n-----\nBODY:\n{body}\n-----\n--------\n"),
}
WRITERS = WITH_PICTURES | {name: (writer, 0) for name, writer in TEXT_ONLY.items()}


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=12, deadline=None, derandomize=True)
@given(kinds=st.lists(st.sampled_from(["article", "article", "empty", "picture"]), min_size=1, max_size=7))
def test_items_in_equal_accepted_skipped_and_rejected(tmp_path_factory, name, kinds):
    if name not in WITH_PICTURES:
        kinds = ["article" if kind == "picture" else kind for kind in kinds]
    items = [
        (f"k{index}", "" if kind == "empty" else f"第{index}報が届いた。", kind == "picture")
        for index, kind in enumerate(kinds)
    ]
    writer, wrapper_count = WRITERS[name]
    content = writer(items)
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    loaded = load_files(path, max_reject_share=1)
    counts, expected = loaded.tally, Counter(kinds)
    assert (counts.accepted, counts.skipped, counts.rejected) == (
        expected["article"],
        expected["picture"] + wrapper_count,
        expected["empty"],
    )
    assert loaded.articles["body"].to_pylist() == [body for _, body, is_picture in items if body and not is_picture]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.booleans(), min_size=1, max_size=6))
def test_each_story_of_an_item_or_a_composite_is_an_article(tmp_path_factory, is_picture):
    items = [(f"k{index}", f"第{index}報が届いた。", flag) for index, flag in enumerate(is_picture)]
    components = "".join(make_component(f"見出し{key}", body, "Photo" if flag else "Main") for key, body, flag in items)
    composite = {"uri": "p", "type": "composite", "associations": make_ninjs_items(items)}
    path = tmp_path_factory.getbasetemp() / "package"
    for content in (make_newsml(make_news_item(f"<NewsComponent>{components}</NewsComponent>")), json.dumps(composite)):
        path.write_text(content, encoding="utf-8")
        assert load_files(path).articles["body"].to_pylist() == [body for _, body, flag in items if not flag]
