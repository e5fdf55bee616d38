"""Counting a run's articles by fit, and its rejects by cause."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

_BIN_COUNT = 10
_MAX_CAUSES = 20


class FitBin(NamedTuple):
    articles: int
    flagged: int


class RejectCause(NamedTuple):
    kind: str
    rows: int
    first: dict[str, Any]


def count_fit_bins(verdicts: pa.Table) -> list[FitBin]:
    """Count the articles, and the flagged ones, in each tenth of the range of `fit`."""
    audited = verdicts.select(["fit", "flagged"]).drop_null()
    bin_indices = np.minimum(audited["fit"].to_numpy() * _BIN_COUNT, _BIN_COUNT - 1).astype(np.intp)
    counts = (
        np.bincount(rows, minlength=_BIN_COUNT).tolist()
        for rows in (bin_indices, bin_indices[audited["flagged"].to_numpy()])
    )
    return list(map(FitBin, *counts))


def get_cause_kind(reject: dict[str, Any]) -> str:
    """Return the kind of a `REJECTS` row's cause. The column has the format `KIND` or `KIND: DETAIL`."""
    return str(reject["cause"]).partition(":")[0]


def group_reject_causes(rejects: pa.Table) -> list[RejectCause]:
    """Count the rejects by the kind of their cause, most frequent first, each with its first reject."""
    causes: dict[str, RejectCause] = {}
    if len(rejects):
        in_order = rejects.select(["file", "line", "cause"]).sort_by([("file", "ascending"), ("line", "ascending")])
        for reject in in_order.to_pylist():
            kind = get_cause_kind(reject)
            cause = causes.get(kind, RejectCause(kind, 0, reject))
            causes[kind] = cause._replace(rows=cause.rows + 1)
    return sorted(causes.values(), key=lambda cause: -cause.rows)[:_MAX_CAUSES]
