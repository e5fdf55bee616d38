import base64
from itertools import permutations

import pytest

from tests.readers.support import (
    FIRE,
    FIRE_HEADLINE,
    LIBRARY,
    LIBRARY_HEADLINE,
    URN,
    WRONG_HEADLINE,
    load_files,
    make_component,
    make_news_item,
    make_newsml,
    select_fields,
)

PHOTO = make_component("汐見野の工場で火災", "燃える工場。", role="Photo", duid="photo")
ORIGINAL = make_news_item(f"<NewsComponent>{PHOTO}{make_component(WRONG_HEADLINE, FIRE, duid='a')}</NewsComponent>")
FIRE_STORY = make_component(FIRE_HEADLINE, FIRE)
TWO_STORIES = make_news_item(f"<NewsComponent>{FIRE_STORY}{make_component(LIBRARY_HEADLINE, LIBRARY)}</NewsComponent>")
CONTENT = "<ContentItem><DataContent>工場は全焼した。</DataContent></ContentItem>"
CORRECTION = f'<Replace DuidRef="a-h"><HeadLine>{FIRE_HEADLINE}</HeadLine></Replace>'


def make_update(changes, revision=2, **options):
    return make_news_item(f"<Update>{changes}</Update>", revision, **options)


def load_items(write, *items):
    """Each item has its own file, as a wire sends them."""
    return load_files(
        *(write(f"{index}.xml", make_newsml(item)) for index, item in enumerate(items)), max_reject_share=1
    )


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        (CORRECTION, (FIRE_HEADLINE, None, FIRE)),
        ('<Replace DuidRef="photo-h"><HeadLine>汐見野の工場で爆発</HeadLine></Replace>', (WRONG_HEADLINE, None, FIRE)),
        ('<Delete DuidRef="photo-c"/>', (WRONG_HEADLINE, None, FIRE)),
        ('<Delete DuidRef="a-h"/>', (None, None, FIRE)),
        (f'<Replace DuidRef="a-c">{CONTENT}</Replace>', (WRONG_HEADLINE, None, "工場は全焼した。")),
        (f'<InsertAfter DuidRef="a-c">{CONTENT}</InsertAfter>', (WRONG_HEADLINE, None, f"{FIRE}\n\n工場は全焼した。")),
        (
            f'<InsertBefore DuidRef="a-c">{CONTENT}</InsertBefore>',
            (WRONG_HEADLINE, None, f"工場は全焼した。\n\n{FIRE}"),
        ),
        ('<InsertAfter DuidRef="a-h"><SubHeadLine>全焼</SubHeadLine></InsertAfter>', (WRONG_HEADLINE, "全焼", FIRE)),
    ],
)
def test_a_partial_update_changes_only_its_target(write, changes, expected):
    loaded = load_items(write, make_update(changes), ORIGINAL)
    assert select_fields(loaded, "headline", "subheadline", "body") == [expected]
    assert loaded.tally.rejected == 0


def test_an_update_may_replace_one_paragraph(write):
    paragraphs = f'{FIRE}</p><p Duid="p2">工場は半焼した。'
    update = make_update('<Replace DuidRef="p2"><p>工場は全焼した。</p></Replace>')
    loaded = load_items(write, make_news_item(make_component(FIRE_HEADLINE, paragraphs)), update)
    assert select_fields(loaded, "body") == [(f"{FIRE}\n\n工場は全焼した。",)]


def test_updates_and_releases_apply_in_order_whatever_the_order_of_the_files(write):
    history = [
        ORIGINAL,
        make_update(CORRECTION, hour=8, status="Withheld"),
        make_news_item("", revision=2, hour=9),
        make_update(f'<InsertAfter DuidRef="a-c">{CONTENT}</InsertAfter>', revision=3, hour=9),
    ]
    for items in permutations(history):
        assert select_fields(load_items(write, *items), "headline", "body") == [
            (FIRE_HEADLINE, f"{FIRE}\n\n工場は全焼した。")
        ]


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ([make_update(CORRECTION)], "its full text is not in the input"),
        ([ORIGINAL, make_update('<Delete DuidRef="x"/>')], "no element of this story has the Duid 'x'"),
        ([ORIGINAL, make_update('<Delete DuidRef="a-c"/>')], "it deletes the whole body"),
    ],
)
def test_an_update_that_cannot_be_applied_is_rejected(write, items, cause):
    (found,) = load_items(write, *items).rejects["cause"].to_pylist()
    assert found.startswith(f"partial update: {cause}")


@pytest.mark.parametrize(
    ("later_items", "expected"),
    [
        ([make_news_item("", 2, status="Canceled")], []),
        ([make_news_item(FIRE_STORY, 2)], ["a1"]),
        ([make_news_item("", hour=8, status="Withheld"), make_news_item("", hour=9)], ["a1", "a1#2"]),
    ],
)
def test_all_the_stories_of_an_item_follow_its_status(write, later_items, expected):
    loaded = load_items(write, TWO_STORIES, *later_items)
    assert sorted(loaded.articles["id"].to_pylist()) == [URN + suffix for suffix in expected]
    assert loaded.tally.rejected == 0


def test_equivalent_forms_are_one_story(write):
    forms = FIRE_STORY + make_component("Fire", "A fire.")
    item = make_news_item(f'<NewsComponent EquivalentsList="yes">{forms}</NewsComponent>')
    assert select_fields(load_items(write, item), "body") == [(FIRE,)]


@pytest.mark.parametrize("content", [FIRE.encode("cp932"), f"<nitf><body><p>{FIRE}</p></body></nitf>".encode()])
def test_base64_content_may_be_markup_or_in_another_encoding(write, content):
    data = f"<DataContent>{base64.encodebytes(content).decode()}</DataContent>"
    component = (
        f'<NewsComponent><ContentItem><Encoding Notation="Base64">{data}</Encoding></ContentItem></NewsComponent>'
    )
    assert select_fields(load_items(write, make_news_item(component)), "body") == [(FIRE,)]


def test_g2s_version_decides_between_revisions_of_one_time(write):
    items = (
        f'<newsItem guid="a" version="{version}">'
        f"<contentSet><inlineData>第{version}報。</inlineData></contentSet></newsItem>"
        for version in (9, 10, 2)
    )
    loaded = load_files(write("a.xml", f"<newsMessage>{''.join(items)}</newsMessage>"))
    assert (select_fields(loaded, "body"), loaded.tally.superseded) == ([("第10報。",)], 2)
