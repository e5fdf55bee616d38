"""Checks lines against their article's body, for `needs_review`."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from headweight.auditing.audit import audit
from headweight.auditing.proposals import CANDIDATES, tokenize_headlines
from headweight.auditing.verdicts import load_audit_models
from headweight.base.arrays import compute_offsets, make_list_array
from headweight.base.settings import Settings
from headweight.retrieval.context import NeighborContext
from headweight.summaries.auditor import Auditor
from headweight.text.lexicon import Lexicon

_CLAUSE_END = re.compile("(?:[をにがはでの][一-鿿]{2,5}|[一-鿿][ぁ-ん]?[るうくすむぶ])$")
_WORD_START = re.compile("[一-鿿ァ-ヺ0-9A-Z]")
_MIN_RUN_ON_CHARS = 18
_MIN_CLAUSE_CHARS = 5


def is_run_on_headline(headline: str, body: str) -> bool:
    """Return whether `headline` seems to join two clauses with no separator, as when an export strips its spaces.

    The evidence is a pair of adjacent characters, at a possible end of a clause, that does not occur in `body`.
    """
    if len(headline) < _MIN_RUN_ON_CHARS or len(headline.split()) > 1:
        return False
    return any(
        _CLAUSE_END.search(headline, 0, index)
        and _WORD_START.match(headline, index)
        and headline[index - 1 : index + 1] not in body
        for index in range(_MIN_CLAUSE_CHARS, len(headline) - _MIN_CLAUSE_CHARS + 1)
    )


def flag_lines(
    context: NeighborContext, lines: list[list[str]], lexicon: Lexicon, auditor: Auditor | None
) -> list[list[bool]]:
    """Return whether the audit flags each of `lines`, which has a list of texts for each article of `context`."""
    offsets = compute_offsets(np.array(list(map(len, lines))))
    if not offsets[-1]:
        return [[] for _ in lines]
    models, settings = auditor or (load_audit_models(Settings()), Settings().headlines)
    texts = tokenize_headlines(pa.array([text for texts in lines for text in texts], pa.string()), lexicon)
    block = context.queries.block.append_column(CANDIDATES, make_list_array(offsets, texts.to_struct_array()))
    # Rival headlines do not change a finding, and a summary's context has none.
    empty = block.select(["id", "headline", "headline_terms"]).slice(0, 0)
    numeric = {"article": pa.int32(), "similarity": pa.float32(), "published": pa.int64()}
    rivals = pa.record_batch(
        [*empty.columns, *(pa.array([], t) for t in numeric.values())], [*empty.column_names, *numeric]
    )
    queries, aggregates = replace(context.queries, block=block), context.aggregates._replace(rivals=rivals)
    rows = audit(NeighborContext(queries, context.neighbors, aggregates), models, settings)
    # A finding in the subheadline, a caption or the body is not about the line.
    flagged = pa.array(np.diff(rows["findings"].offsets) > 0)
    return make_list_array(offsets, flagged).to_pylist()  # type: ignore[no-any-return]
