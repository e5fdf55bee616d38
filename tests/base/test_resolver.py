import pytest

from headweight import Settings, load_settings
from headweight.base.resolver import resolve_settings
from headweight.base.settings import NeighborSettings

STORED = Settings().replace(
    model="/models",
    input={"keep": ["url"]},
    text={"stop_words": ["する"]},
    neighbors={"size": 5, "earlier_only": True},
    summary={"lines": 3, "chars": 120},
    headlines={"flag_above": 0.9, "house": "/house.toml"},
)


@pytest.mark.parametrize("requested", [None, Settings(), Settings().replace(neighbors={"size": None})])
def test_unassigned_keys_keep_the_stored_values(requested):
    assert resolve_settings(requested, STORED, is_refresh=True) == STORED


def test_a_key_assigned_its_default_value_overrides_the_store(tmp_path):
    (tmp_path / "c.toml").write_text("[neighbors]\nearlier_only = false")
    for requested in (Settings().replace(neighbors={"earlier_only": False}), load_settings(tmp_path / "c.toml")):
        assert resolve_settings(requested, STORED).neighbors == NeighborSettings(size=5, earlier_only=False)


def test_constructor_arguments_override_the_store():
    resolved = resolve_settings(Settings(neighbors=NeighborSettings(size=9)), STORED)
    assert resolved.neighbors == NeighborSettings(size=9, earlier_only=True)


def test_an_assignment_clears_the_stored_keys_that_conflict_with_it():
    resolved = resolve_settings(Settings().replace(summary={"ratio": 0.5}, headlines={"flag_below": 0.2}), STORED)
    assert (resolved.summary.ratio, resolved.summary.lines, resolved.summary.chars) == (0.5, None, None)
    assert (resolved.headlines.flag_below, resolved.headlines.flag_above) == (0.2, None)


def test_only_a_refresh_inherits_the_kept_columns():
    assert resolve_settings(None, STORED).input.keep == ()


def test_a_reset_keeps_the_tokenizer_and_the_kept_columns():
    expected = Settings().replace(input={"keep": ["url"]}, text={"stop_words": ["する"]})
    assert resolve_settings(None, STORED, reset=True, is_refresh=True) == expected
