from itertools import combinations, pairwise

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from headweight.clustering.linkage import MIN_MEAN_STRENGTH, PREVIOUS_MEMBERS, group_stories
from headweight.clustering.links import LINKS
from headweight.clustering.stories import select_changed_stories

NAMES = "abcdefgh"


def group_letters(new, strengths, former=(), stale="", only_changed=False):
    """Articles are letters, and a former story is its letters in order. Gives each story's letters and kept name."""
    both_ways = strengths | {pair[::-1]: strength for pair, strength in strengths.items()}
    strongest = sorted(both_ways.items(), key=lambda item: (-item[1], item[0]))
    linked = [
        {
            "id": source,
            "links": [{"id": pair[1], "strength": strength} for pair, strength in strongest if pair[0] == source],
        }
        for source in new
    ]
    stored = [
        {"id": name, "story_id": story[0], "position": position, "stale": name in stale}
        for story in former
        for position, name in enumerate(story, 1)
    ]
    tables = pa.Table.from_pylist(linked, LINKS), pa.Table.from_pylist(stored, PREVIOUS_MEMBERS)
    members = group_stories(*tables)
    members = (select_changed_stories(members, *tables) if only_changed else members).to_pylist()
    return {
        "".join(sorted(other["id"] for other in members if other["story"] == row["story"])): row["named"]
        and row["story"]
        for row in members
    }


def group_by_definition(strengths):
    """Average linkage, read literally."""
    groups = [{name} for name in NAMES]
    for pair in sorted(
        (pair for pair in strengths if strengths[pair] >= 400), key=lambda pair: (-strengths[pair], pair)
    ):
        one, other = (next(group for group in groups if name in group) for name in pair)
        between = [strengths.get(min(a, b) + max(a, b), 0) for a in one for b in other]
        if one is not other and sum(between) >= 300 * len(between):
            groups = [group for group in groups if group not in (one, other)] + [one | other]
    return {"".join(sorted(group)) for group in groups}


@given(
    st.dictionaries(st.sampled_from([a + b for a, b in combinations(NAMES, 2)]), st.sampled_from([50, 350, 400, 900])),
    st.permutations(NAMES),
)
def test_groups_follow_the_definition_in_any_order(strengths, order):
    assert set(group_letters(order, strengths)) == group_by_definition(strengths)


def test_a_chain_does_not_become_one_story():
    assert set(group_letters(NAMES, {a + b: 1000 for a, b in pairwise(NAMES)})) == {"abcd", "efgh"}


def test_a_new_article_joins_one_stored_story_and_never_unites_two():
    assert group_letters("x", {"xa": 800, "xc": 900}, ["ab", "cd"]) == {"ab": "a", "cdx": "c"}


def test_a_story_loses_its_name_with_the_article_that_gave_it():
    assert group_letters("", {}, ["abc"], stale="a") == {"bc": False}
    assert group_letters("a", {"ax": 900}, ["abc", "x"], stale="a") == {"bc": False, "ax": "x"}


def test_a_corrected_article_stays_on_one_link():
    assert group_letters("a", {"ab": 500}, ["abcde"], stale="a") == {"abcde": "a"}
    assert group_letters("x", {"xb": 500}, ["abcde"]) == {"abcde": "a", "x": False}


def test_only_stories_that_gain_lose_or_correct_an_article_have_changed():
    links = {"xa": 900, "xc": 800, "gh": 900}
    found = group_letters("xg", links, ["ab", "cd", "ef", "gh"], stale="fg", only_changed=True)
    assert found == {"abx": "a", "e": "e", "gh": "g"}


@given(
    st.dictionaries(st.sampled_from([a + b for a in "axy" for b in "bcdefg"]), st.sampled_from([299, 300, 400, 900]))
)
def test_a_story_with_only_weak_links_to_the_night_need_not_be_read(strengths):
    named = {"a"} | {pair[1] for pair, strength in strengths.items() if strength >= MIN_MEAN_STRENGTH}
    former = ["abc", "de", "f", "g"]
    touched = [story for story in former if named & set(story)]
    assert group_letters("axy", strengths, touched, "a", True) == group_letters("axy", strengths, former, "a", True)
