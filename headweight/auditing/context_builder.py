"""Converts a block's arrays to the Python objects that an `AuditContext` holds."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headweight.auditing.context import Body, HeadlineTerm, TermCategory
from headweight.base.arrays import Array, flatten_values, get_parent_indices
from headweight.corpus.queries import Queries
from headweight.corpus.sentences import get_query_sentences
from headweight.matching.body_index import NeighborFeatures
from headweight.matching.candidates import build_body_arrays
from headweight.matching.headline_arrays import Headlines
from headweight.matching.model import compute_rarities
from headweight.text.folding import FoldedTexts, decode_code_points, fold, fold_word
from headweight.text.tagger import Kind

# The checks compare pairs of a headline's words, so they read no further. `checks/length.py` reports a longer headline.
MAX_HEADLINE_LENGTH = 200
_SPACE, _DOT, _BLANK = map(ord, " ・\n")
_SEPARATORS = np.array(list(map(ord, " \t\r\n\u3000\u00a0・･")))


class FoldedHeadlines:
    """Folded headlines with their spaces and middle dots restored, since those separate clauses and names."""

    def __init__(self, headlines: list[str], folded: FoldedTexts) -> None:
        original = np.frombuffer("".join(headlines).encode("utf-32-le"), np.int32)
        previous = original[folded.source - 1]
        is_separator = (folded.code == _SPACE) | (folded.code == _DOT)
        follows_separator = np.isin(previous, _SEPARATORS) & ~is_separator & ~np.roll(is_separator, 1)
        follows_separator[folded.starts[folded.starts < len(previous)]] = False
        indices = np.flatnonzero(follows_separator)
        # For each index of `folded.code`, its index in `text`.
        self.new_offsets = np.append(np.cumsum(follows_separator), len(indices)) + np.arange(len(previous) + 1)
        self.starts = self.new_offsets[folded.starts]
        separators = np.where(np.isin(previous[indices], _SEPARATORS[-2:]), _DOT, _SPACE)
        self.text = decode_code_points(np.insert(folded.code, indices, separators))
        source = np.insert(folded.source, indices, folded.source[indices] - 1)
        self._source = (source - folded.source_starts[get_parent_indices(self.starts)]).tolist()
        self._starts = self.starts.tolist()
        self._lengths = list(map(len, headlines))

    def get_line(self, row: int) -> tuple[str, list[int]]:
        """Return `AuditContext.line` and `AuditContext.source` of one headline."""
        start, end = self._starts[row : row + 2]
        if end - start > MAX_HEADLINE_LENGTH:
            return self.text[start : start + MAX_HEADLINE_LENGTH], self._source[start : start + MAX_HEADLINE_LENGTH + 1]
        return self.text[start:end], [*self._source[start:end], self._lengths[row]]


def build_term_getter(
    lines: FoldedHeadlines,
    headlines: Headlines,
    base_forms: pa.Array,
    match_types: Array,
    documents: Array,
    selected: Array,
) -> Callable[[int], list[HeadlineTerm]]:
    """Return a function from a row to its terms, for the rows where `selected` is true.

    `documents` has, for each row, the document count that its rarities are computed from.
    """
    row = get_parent_indices(headlines.term_starts)
    start = lines.new_offsets[headlines.span[:, 0]] - lines.starts[row]
    end = lines.new_offsets[headlines.span[:, 1] - 1] + 1 - lines.starts[row]
    is_located = headlines.span[:, 0] < headlines.span[:, 1]
    kept = np.flatnonzero(is_located & (end <= MAX_HEADLINE_LENGTH) & selected[row])
    slices = map(slice, *((bound + lines.starts[row])[kept].tolist() for bound in (start, end)))
    rarity = compute_rarities(headlines.document_frequency, documents[row])
    columns = (start, end, headlines.kind, match_types, rarity, headlines.labelled, headlines.quoted)
    values = (*(column[kept].tolist() for column in columns), base_forms.take(kept).to_pylist())
    terms = list(map(HeadlineTerm, map(lines.text.__getitem__, slices), *values))
    bounds = kept.searchsorted(headlines.term_starts).tolist()
    return lambda row: terms[bounds[row] : bounds[row + 1]]


class BlockBodies:
    """The bodies of a block, as `arrays` for the matching kernels and as a `Body` for the checks."""

    def __init__(self, queries: Queries, neighbor_features: NeighborFeatures) -> None:
        self._queries = queries
        self.originals: list[str] = queries.block["body"].to_pylist()
        self._folded = folded = fold(self.originals)
        self.arrays = arrays = build_body_arrays(queries, None, neighbor_features, folded)
        self.sentences = sentences = get_query_sentences(queries)
        code = folded.code.copy()
        for start, end in zip(arrays.text_start[~sentences.prose], arrays.text_end[~sentences.prose], strict=True):
            code[start:end] = _BLANK
        self._text = decode_code_points(code)
        self._starts = folded.starts.tolist()
        self._origins = folded.source_starts.tolist()
        prose = np.flatnonzero(sentences.prose)
        self._first_sentences = prose.searchsorted(sentences.starts).tolist()
        self._sentence_starts = (arrays.text_start - folded.starts[sentences.article])[prose].tolist()
        self._original_sentences = np.column_stack([sentences.start, sentences.end])[prose]
        self._dates = queries.block["published"].cast(pa.timestamp("us", "+09:00")).cast(pa.date32()).to_pylist()

    def get_body(self, article: int) -> Body:
        start, end = self._starts[article : article + 2]
        first, last = self._first_sentences[article : article + 2]
        return Body(
            self._text[start:end],
            self._sentence_starts[first:last],
            self._folded.source[start:end],
            self._origins[article],
            self.originals[article],
            self._original_sentences[first:last],
            partial(self._get_terms, article),
            self._dates[article],
        )

    def _get_terms(self, article: int, category: TermCategory) -> list[str]:
        terms, bounds = self._terms_by_category[category]
        return terms[bounds[article] : bounds[article + 1]].tolist()  # type: ignore[no-any-return]

    @cached_property
    def _terms_by_category(self) -> dict[str, tuple[Array, list[int]]]:
        """The folded terms of all bodies, and where each body's start."""
        block = self._queries.block
        terms = block["terms"].flatten()
        term = terms.indices.to_numpy()
        folded = np.array(list(map(fold_word, terms.dictionary.to_pylist())), object)
        kinds = flatten_values(block["kinds"])
        first_mention = np.full(len(term), len(self.sentences.mentions))
        np.minimum.at(first_mention, self.sentences.mentions, np.arange(len(self.sentences.mentions)))
        starts_with_kanji = np.asarray(pc.match_substring_regex(terms.dictionary, r"^\p{Han}."))[term]
        entries_by_category = {
            "names": np.flatnonzero((kinds >= Kind.UNKNOWN) & (kinds <= Kind.NAME)),
            "kanji": np.flatnonzero(starts_with_kanji & (kinds != Kind.NUMBER)),
        }
        return {
            category: (
                folded[term[entries[first_mention[entries].argsort()]]],
                entries.searchsorted(self._queries.counts.starts).tolist(),
            )
            for category, entries in entries_by_category.items()
        }
