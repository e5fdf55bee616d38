"""Every finding of one store version, and what the editors' decisions make of them."""

from collections.abc import Iterable
from typing import NamedTuple

from headweight.auditing.decisions import HOUSE_KIND_PREFIX, Decisions, DecisionState, FindingKey
from headweight.auditing.finding import STORY
from headweight.auditing.house import Accepted
from headweight.report.entries import AuditedArticle

MIN_DISMISSALS = 3


class IndexedFinding(NamedTuple):
    row: int
    risk: float  # of its article
    text_digest: str
    is_dismissed: bool  # in the stored row, by a house file or an earlier decision
    entry: Accepted  # the house file entry that dismisses it


class Proposal(NamedTuple):
    """A house file entry that would accept, in every article, a finding that editors keep dismissing."""

    entry: Accepted
    article_count: int

    @property
    def name(self) -> str:
        return f"{self.entry.kind}:{self.entry.text}"


class Progress(NamedTuple):
    open_rows: set[int]
    dismissed_keys: set[FindingKey]
    proposals: list[Proposal]


class FindingIndex(dict[FindingKey, IndexedFinding]):
    """The findings by key, dismissed ones included."""

    def __init__(self, entries: Iterable[tuple[int, AuditedArticle]], accepted: Iterable[Accepted]) -> None:
        """`entries` are articles with their rows, and `accepted` the house file's entries, which are not proposed."""
        for row, entry in entries:
            for view in entry.findings:
                house_entry = entry.build_house_entry(view)
                self[view.key] = IndexedFinding(row, entry.risk or 0, entry.text_digest, view.is_dismissed, house_entry)
        self.kinds = sorted({key.kind for key in self})
        self.flagged_rows = {finding.row for finding in self.values()}
        self._accepted = set(accepted)
        self._cached: tuple[Decisions, Progress] | None = None

    def get_state(self, key: FindingKey, decisions: Decisions) -> DecisionState:
        """Return the decision on the finding `key`, with its history."""
        return decisions.get_state(key, self[key].text_digest, self[key].is_dismissed)

    def summarize(self, decisions: Decisions) -> Progress:
        """Return the rows with an undecided finding, the dismissed findings, and the entries to propose."""
        if (cached := self._cached) and cached[0] is decisions:
            return cached[1]
        decided = {key: self.get_state(key, decisions).decision for key in self}
        dismissed_keys = {key for key, decision in decided.items() if decision == "dismissed"}
        open_rows = {self[key].row for key, decision in decided.items() if decision is None}
        progress = Progress(open_rows, dismissed_keys, self._propose_entries(dismissed_keys))
        self._cached = decisions, progress
        return progress

    def _propose_entries(self, dismissed_keys: set[FindingKey]) -> list[Proposal]:
        text_digests: dict[Accepted, set[str]] = {}
        for key in sorted(dismissed_keys):
            if key.kind != STORY and not key.kind.startswith(HOUSE_KIND_PREFIX):
                text_digests.setdefault(Accepted(key.kind, self[key].entry.text), set()).add(self[key].text_digest)
        proposals = [Proposal(entry, len(digests)) for entry, digests in text_digests.items()]
        frequent = [p for p in proposals if p.article_count >= MIN_DISMISSALS and p.entry not in self._accepted]
        return sorted(frequent, key=lambda proposal: -proposal.article_count)
