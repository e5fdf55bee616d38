import json
import random
from datetime import date, timedelta

import numpy as np
import pytest
from click.testing import CliRunner

import headweight
from headweight.base.errors import HeadweightError
from headweight.base.settings import Settings
from headweight.cli.local import stories as command
from headweight.clustering.link_features import LINK_CUES, LINK_FEATURES, compute_link_features
from headweight.clustering.novelty import mark_repeats_of_neighbors
from headweight.corpus.sentences import get_query_sentences
from headweight.local.session import open_session
from headweight.retrieval.filtering import filter_context

LEAD = "樫ノ浦市のトキワダ化成の工場で爆発があり、火災が起きた。"
INJURED = "消防によると、従業員4人がやけどなどのけがをして病院に運ばれた。"
PAINT = "工場は塗料の原料を製造しており、当時は溶剤をタンクに移す作業中だった。"


def get_expected_positions(articles):
    """What the ids say: `flood-2` is the second article of the story that `flood-1` began."""
    return {row["id"]: (row["id"][:-1] + "1", int(row["id"][-1])) for row in articles}


def get_positions(result):
    return {row["id"]: (row["story_id"], row["position"]) for row in result}


def make_fire_corpus(sample, *bodies):
    """The sample, with these as the daily reports of its factory fire."""
    headline = "樫ノ浦のトキワダ化成の工場で火災"
    reports = [
        {"id": f"fire-{n}", "published": str(date(2025, 2, 11) + timedelta(n)), "headline": headline, "body": body}
        for n, body in enumerate(bodies, 1)
    ]
    return reports + [row for row in sample if not row["id"].startswith("fire")]


def get_new_sentences(articles):
    return [row["new_text"] for row in headweight.stories(articles, id="fire-1")]


def test_the_sample_falls_into_its_stories_in_time_order(sample):
    result = headweight.stories(sample)
    assert result.table.column_names == ["id", "story_id", "position", "new"]
    assert [row["id"] for row in result] == [row["id"] for row in sample]
    assert get_positions(result) == get_expected_positions(sample)


@pytest.mark.parametrize("rows", [slice(6), slice(6, 10), slice(10)], ids=["earthquakes", "results", "both"])
@pytest.mark.parametrize("with_others", [False, True])
def test_look_alikes_stay_apart(look_alikes, sample, rows, with_others):
    articles = look_alikes[rows] + sample * with_others
    assert get_positions(headweight.stories(articles)) == get_expected_positions(articles)


def test_unrelated_articles_stand_alone(sample):
    firsts = [row for row in sample if row["id"].endswith("-1")]
    assert get_positions(headweight.stories(firsts)) == get_expected_positions(firsts)


def test_the_order_of_the_input_changes_nothing(sample, look_alikes):
    articles = sample + look_alikes
    shuffled = random.Random(0).sample(articles, len(articles))
    assert headweight.stories(shuffled).table.sort_by("id") == headweight.stories(articles).table.sort_by("id")


def test_a_sentence_is_new_unless_an_earlier_article_said_it(sample):
    more_injured = INJURED.replace("4人", "6人")
    reworded = "当時は溶剤をタンクに移す作業をしており、工場は塗料の原料を製造していた。"
    arrest = "樫ノ浦市のトキワダ化成の工場で爆発があり、火災が起きた事件で、工場長を逮捕した。"
    articles = make_fire_corpus(
        sample, LEAD + INJURED + PAINT, LEAD + more_injured + reworded, arrest + INJURED + more_injured
    )
    assert get_new_sentences(articles) == [[LEAD, INJURED, PAINT], [more_injured], [arrest]]


def test_a_timeline_gives_the_key_sentences_and_the_changed_figures(sample):
    arrest = "県警は13日、業務上過失傷害の疑いで工場長を逮捕し、本社を捜索した。"
    filler = "工場は溶剤を出荷し、保管する。"
    articles = make_fire_corpus(sample, LEAD + INJURED + PAINT, LEAD + filler + arrest + INJURED.replace("4人", "6人"))
    first, second = headweight.stories(articles, id="fire-1")
    assert (first["key_text"], first["changed_figures"]) == ([LEAD, INJURED], [])
    assert len(second["new_text"]) == 3
    assert second["key_text"] == [arrest]
    assert second["changed_figures"] == [{"label": "従業員", "previous": "4人", "current": "6人"}]


def test_a_link_list_is_never_new(sample):
    articles = make_fire_corpus(sample, LEAD + INJURED + PAINT, LEAD + PAINT + "\n■関連記事\n・秋の味覚が市場に並ぶ")
    assert get_new_sentences(articles)[1] == []


def test_many_copies_are_one_story_in_which_only_the_first_is_new(sample):
    assert get_new_sentences(make_fire_corpus(sample, *[LEAD + INJURED] * 100)) == [[LEAD, INJURED]] + [[]] * 99


@pytest.mark.parametrize("has_background", [False, True])
@pytest.mark.parametrize("count", [2, 250, 1000])
@pytest.mark.parametrize("varies_words", [False, True], ids=["numbers vary", "words vary"])
def test_any_number_of_near_identical_updates_is_one_story(sample, count, has_background, varies_words):
    endings = ["", "鎮火した。", "避難が続く。", "原因を調べる。"] if varies_words else [""]
    bodies = [LEAD + INJURED.replace("4人", f"{n + 2}人") + PAINT + endings[n % len(endings)] for n in range(count)]
    rows = headweight.stories(make_fire_corpus(sample if has_background else [], *bodies), workers=1)
    assert {row["story_id"] for row in rows[:count]} == {"fire-1"}


def test_the_link_features_are_those_that_the_model_declares(sample):
    session = open_session(sample, Settings())
    context = session.corpus.build_neighbor_context(session.blocks[0], session.settings.neighbors, links=True)
    pairs = compute_link_features(context)
    assert (set(pairs.features), set(pairs.cues)) == (set(LINK_FEATURES), set(LINK_CUES))


def test_a_report_resent_on_three_days_is_one_story(sample):
    resent = [sample[0] | {"id": f"wire-{n}", "published": f"2025-07-{8 + n % 3:02}"} for n in range(45)]
    assert {row["story_id"] for row in headweight.stories(resent + sample)[:46]} == {"flood-1"}


def test_an_undated_article_comes_last(sample):
    articles = make_fire_corpus(sample, LEAD + INJURED, LEAD + INJURED + PAINT)
    articles[0] = articles[0] | {"published": None}
    timeline = headweight.stories(articles, id="fire-1")
    assert [(row["id"], row["story_id"]) for row in timeline] == [("fire-2", "fire-2"), ("fire-1", "fire-2")]


def test_ds_tells_a_digest_what_is_repeated(sample):
    session = open_session(make_fire_corpus(sample, LEAD + INJURED, LEAD + PAINT), Settings())
    context = session.corpus.build_neighbor_context(session.blocks[0], session.settings.neighbors, links=True)
    of_the_fire = get_query_sentences(context.queries).article < 2
    assert mark_repeats_of_neighbors(context)[of_the_fire].tolist() == [False, False, True, False]


def test_a_narrowed_theme_finds_the_same_repeats(sample):
    session = open_session(make_fire_corpus(sample, LEAD + INJURED, LEAD + PAINT), Settings())
    context = session.corpus.build_neighbor_context(session.blocks[0], session.settings.neighbors, links=True)
    mask = np.arange(len(context.queries)) % 3 == 1
    expected = mark_repeats_of_neighbors(context)[mask[get_query_sentences(context.queries).article]]
    assert expected.any()
    assert mark_repeats_of_neighbors(filter_context(context, mask)).tolist() == expected.tolist()


def test_a_draft_joins_a_story_of_a_store_from_before_the_table(released_store):
    draft = {"id": "draft", "body": "汐見野市は、氾濫した鈴瀬川の堤防をかさ上げする復旧工事を始めた。"}
    (row,) = headweight.stories([draft], store=released_store)
    assert row == {
        "id": "draft",
        "story_id": "flood-1",
        "position": 5,
        "new": [{"start": 0, "end": len(draft["body"])}],
    }
    assert [row["id"] for row in headweight.stories(store=released_store, id="rail-3")] == [
        "rail-1",
        "rail-2",
        "rail-3",
    ]


def test_a_store_gives_the_columns_that_it_kept(released_store):
    rows = {row["id"]: row for row in headweight.stories(store=released_store, keep=["headline"])}
    assert rows["rail-1"]["headline"] == "山鳩鉄道、奥沢渡線の廃止を検討　赤字続き"
    with pytest.raises(HeadweightError, match="no kept column 'url'"):
        headweight.stories(store=released_store, keep=["url"])


@pytest.mark.parametrize("bodies", [[], ["雨。"], ["。", "！"]])
def test_the_smallest_inputs(bodies):
    assert [row["position"] for row in headweight.stories(bodies)] == [1] * len(bodies)
    assert len(headweight.stories(bodies, timeline=True)) == len(bodies)


def test_an_unknown_id_and_no_input_are_errors(sample):
    with pytest.raises(HeadweightError, match="no article with the id 'flood-9'"):
        headweight.stories(sample, id="flood-9")
    with pytest.raises(HeadweightError, match="give articles, a store, or both"):
        headweight.stories()


def test_the_command_prints_a_timeline_and_writes_rows(sample, tmp_path):
    source = tmp_path / "news.json"
    source.write_text(json.dumps(make_fire_corpus(sample, LEAD + INJURED, LEAD + PAINT, LEAD + PAINT)))
    assert CliRunner().invoke(command, [str(source), "--id", "fire-2"]).stdout.splitlines() == [
        "story fire-1: 3 articles",
        "",
        "  1. 2025-02-12  樫ノ浦のトキワダ化成の工場で火災  [fire-1]",
        f"     + {LEAD}",
        f"     + {INJURED}",
        "",
        "  2. 2025-02-13  樫ノ浦のトキワダ化成の工場で火災  [fire-2]",
        f"     + {PAINT}",
        "",
        "  3. 2025-02-14  樫ノ浦のトキワダ化成の工場で火災  [fire-3]",
        "     (nothing new)",
        "",
    ]
    CliRunner().invoke(command, [str(source), "-o", str(tmp_path / "rows.jsonl")])
    second = json.loads((tmp_path / "rows.jsonl").read_text("utf-8").splitlines()[1])
    new = [{"start": len(LEAD), "end": len(LEAD + PAINT)}]
    assert second == {"id": "fire-2", "story_id": "fire-1", "position": 2, "new": new}
