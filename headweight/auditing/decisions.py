"""Editors' decisions on findings, and the rules for which decision applies to which finding."""

import json
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from xxhash import xxh3_128_hexdigest

from headweight.auditing.finding import STORY

Decision = Literal["corrected", "dismissed"]
HEADLINE_FIELD = "headline"
HOUSE_KIND_PREFIX = "house_"


class FindingKey(NamedTuple):
    """Identifies a finding without quoting it. `digest` changes with the article, which makes a decision lapse."""

    id: str
    digest: str
    kind: str
    start: int
    end: int
    field: str = HEADLINE_FIELD

    def to_dict(self) -> dict[str, Any]:
        """Return the fields by name, without `field` for a finding in the headline."""
        return {name: value for name, value in self._asdict().items() if (name, value) != ("field", HEADLINE_FIELD)}

    def to_json(self) -> str:
        """Return the string under which browsers store decisions on this finding."""
        return json.dumps(self.to_dict(), ensure_ascii=False, separators=(",", ":"))

    def is_same_finding(self, other: "FindingKey") -> bool:
        """Return whether both mark the same words of one text. Another model may name another kind or span."""
        if self.field != other.field:
            return False
        is_comparable = self.kind == other.kind or not any(
            kind == STORY or kind.startswith(HOUSE_KIND_PREFIX) for kind in (self.kind, other.kind)
        )
        is_same_span = (self.start, self.end) == (other.start, other.end)
        return is_comparable and (is_same_span or (self.start < other.end and other.start < self.end))


class DecisionEvent(NamedTuple):
    """One press of a decision button. A `decision` of None takes the previous one back."""

    revision: int  # increases with each event
    key: FindingKey
    text_digest: str | None
    decision: Decision | None
    editor: str
    decided: str  # ISO 8601, UTC


class DecisionState(NamedTuple):
    """A finding's current decision, and the events that led to it, oldest first."""

    decision: Decision | None
    history: list[DecisionEvent]

    @property
    def revision(self) -> int:
        return self.history[-1].revision if self.history else 0

    def to_dict(self) -> dict[str, Any]:
        """Return the state as the pages' scripts read it."""
        history = [{"decision": e.decision, "editor": e.editor, "decided": e.decided} for e in self.history]
        return {"decision": self.decision, "revision": self.revision, "history": history}


class Decisions:
    """An immutable list of decision events, indexed by article id and by text digest."""

    def __init__(self, events: Iterable[DecisionEvent] = ()) -> None:
        self.events = list(events)
        self._by_id: dict[str, list[DecisionEvent]] = {}
        self._by_text: dict[str | None, list[DecisionEvent]] = {}
        for event in self.events:
            self._by_id.setdefault(event.key.id, []).append(event)
            if event.text_digest:
                self._by_text.setdefault(event.text_digest, []).append(event)

    def get_state(self, key: FindingKey, text_digest: str | None, is_dismissed: bool = False) -> DecisionState:
        """Return the state of the finding `key`, starting from `is_dismissed` (by a house file or an earlier run).

        A dismissal covers every article with the same text. "corrected" covers only its own article, since a copy
        under another id still has the error.
        """
        article_events = [
            event
            for event in self._by_id.get(key.id, ())
            if event.key.digest == key.digest
            and (text_digest or event.text_digest) == (event.text_digest or text_digest)
        ]
        decision: Decision | None = "dismissed" if is_dismissed else None
        history = []
        for event in sorted({*article_events, *self._by_text.get(text_digest, ())}):
            if not key.is_same_finding(event.key):
                continue
            if event in article_events:
                decision = event.decision
            elif decision != "corrected":
                decision = "dismissed" if event.decision == "dismissed" else None
            history.append(event)
        return DecisionState(decision, history)


def compute_text_digest(headline: str | None, body: str) -> str:
    """Hash an article's headline and body. Unlike its `digest`, this ignores the date."""
    return xxh3_128_hexdigest(f"{headline or ''}\0{body}".encode())
