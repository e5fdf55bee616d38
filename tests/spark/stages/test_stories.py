import shutil

import pytest

import headweight
from headweight.base.errors import HeadweightError
from headweight.spark.refresh import refresh
from headweight.store import Store
from tests.spark.support import SHARDED, index_by_key, write_lines

pytestmark = pytest.mark.spark
LATER = ("flood-4", "fire-3", "island-1", "island-2", "island-3")


def get_story_positions(rows, story):
    return {key: (row["story_id"], row["position"]) for key, row in rows.items() if key.startswith(story)}


@pytest.mark.slow
def test_refreshes_keep_the_stories_right_and_a_rescore_equals_a_rebuild(spark, sample, tmp_path):
    store = str(tmp_path / "store")
    articles = {row["id"]: row for row in sample}
    repeated = articles["hospital-1"]["body"].partition("。")[0] + "。"
    articles["hospital-2"] = articles["hospital-2"] | {"body": articles["hospital-2"]["body"] + repeated}

    def refresh_with(ids, store=store, **options):
        inputs = write_lines(tmp_path / "night.jsonl", [articles[key] for key in ids]) if ids else []
        refresh(spark, inputs, store, **options)
        return index_by_key(Store(store).table("stories"))

    first = refresh_with([key for key in articles if key not in (*LATER, "tomb-2")])
    assert first["hospital-2"]["new"][-1]["end"] == len(articles["hospital-2"]["body"]) - len(repeated)
    drafts = index_by_key(headweight.stories([articles[key] for key in ("flood-4", "fire-3")], store=store))

    articles["rail-1"] = articles["rail-1"] | {"body": articles["rail-1"]["body"] + "説明会は来月に開く。"}
    articles["fraud-1"] = articles["fraud-1"] | {
        "headline": "彗星が接近",
        "body": "彗星が地球に近づき、夜空に尾を引いた。",
    }
    articles["mayor-2"] = articles["mayor-2"] | {"headline": "霧ケ丘市長選が告示"}
    changed = [*LATER, "tomb-2", "rail-1", "fraud-1", "mayor-2"]
    # With so little memory the executors do the work, which for a small archive the driver otherwise does.
    copy = str(shutil.copytree(store, tmp_path / "copy", symlinks=True))
    second = refresh_with(changed, delete=["hospital-1"])
    assert refresh_with(changed, copy, delete=["hospital-1"], settings=SHARDED) == second
    del articles["hospital-1"]
    untouched = [key for key in first if key.split("-")[0] not in ("rail", "fraud", "hospital", "tomb")]
    assert {key: second[key] for key in untouched} == {key: first[key] for key in untouched}
    assert {key: second[key] for key in drafts} == drafts
    for story, count in {"flood": 4, "fire": 3, "island": 3, "tomb": 3, "rail": 3}.items():
        assert get_story_positions(second, story) == {f"{story}-{n}": (f"{story}-1", n) for n in range(1, count + 1)}
    assert get_story_positions(second, "fraud") == {
        "fraud-1": ("fraud-1", 1),
        "fraud-2": ("fraud-2", 1),
        "fraud-3": ("fraud-2", 2),
    }
    assert get_story_positions(second, "hospital") == {"hospital-2": ("hospital-2", 1), "hospital-3": ("hospital-2", 2)}
    assert second["hospital-2"]["new"][-1]["end"] == len(articles["hospital-2"]["body"])

    rebuilt = refresh_with([], rescore=True)
    assert rebuilt == index_by_key(headweight.stories(list(articles.values())))
    assert index_by_key(headweight.stories(store=store)) == rebuilt
    timeline = headweight.stories(store=store, id="rail-2").to_pylist()
    assert timeline == headweight.stories(list(articles.values()), id="rail-2").to_pylist()
    with pytest.raises(HeadweightError, match="no article with the id 'hospital-1'"):
        headweight.stories(store=store, id="hospital-1")
