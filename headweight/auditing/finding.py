"""The types of a check and of its findings, and the Arrow columns that findings are written to."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

if TYPE_CHECKING:
    from headweight.auditing.context import AuditContext, Body

Span = tuple[int, int]  # start and end, in code points
STORY = "story"  # the kind of a finding about the whole headline
MEANING = "meaning"  # the kind of a finding that only the entailment model makes
SURE = "sure"  # a feature that raises a finding's log odds to at least `Check.log_odds`
_FINDING_FIELDS = {
    "kind": pa.string(),
    "start": pa.int32(),
    "end": pa.int32(),
    "evidence_start": pa.int32(),
    "evidence_end": pa.int32(),
    "suggestion": pa.string(),
    "text": pa.string(),
    "evidence": pa.string(),
    "reason": pa.string(),
    "mark_start": pa.int32(),
    "mark_end": pa.int32(),
    "in_body": pa.bool_(),
}
FINDINGS = pa.list_(pa.struct(_FINDING_FIELDS))
OTHER_FINDINGS = pa.list_(pa.struct(_FINDING_FIELDS | {"field": pa.string()}))


class Finding(NamedTuple):
    """A possible error. Offsets are code points of the original texts."""

    kind: str
    start: int
    end: int
    evidence_start: int | None = None  # of the body's sentence that shows the error
    evidence_end: int | None = None
    suggestion: str | None = None  # a replacement for `[start, end)`
    features: Mapping[str, float] = {}  # the input of the risk model
    risk: float = 0.0  # the probability that it is a real error; set when it is reported
    mark: Span | None = None  # the words of the evidence that conflict with the headline


class Check(NamedTuple):
    """One kind of finding. Each module in `checks/` declares one as `CHECK`.

    `find` may yield unlikely findings: only those whose risk reaches the threshold are reported.
    """

    kind: str
    find: Callable[["AuditContext"], Iterable[Finding]]
    label: Mapping[str, str]  # by language
    message: Mapping[str, str]  # by language; `{text}` stands for the marked text
    log_odds: float = 1.0  # of a finding being a real error, if the risk model has no weights for the kind
    unsupported: bool = False  # whether its findings are listed in `unsupported` and lower the fit
    message_if_in_body: Mapping[str, str] | None = None  # replaces a `message` that says that the body lacks the text
    features: str = ""  # the names of its findings' features; `name=` stands for every `name=value`
    # Whether a finding with these features counts in a caption, which may state facts that the body lacks.
    in_captions: Callable[[Mapping[str, float]], object] = lambda features: False
    find_in_body: Callable[["Body"], Iterable[Finding]] | None = None  # finds errors in the body itself
