from typing import NamedTuple

from headweight.base.fingerprint import compute_fingerprint


class Inner(NamedTuple):
    value: int


class Outer(NamedTuple):
    inner: Inner


def get_value(outer: Outer) -> int:
    return outer.inner.value


def test_moving_an_argument_s_type_to_another_module_changes_the_fingerprint(monkeypatch):
    before = compute_fingerprint(get_value)
    monkeypatch.setattr(Inner, "__module__", "elsewhere")
    assert compute_fingerprint(get_value) != before
