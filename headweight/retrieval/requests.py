"""A compact encoding of `SearchQueries`, which are sent to every shard. It takes about 11 bits a term.

Term numbers are sorted and delta-encoded. A one-byte symbol holds the gap's bit width, the count capped at 3, and the
probe flag, and compresses well with zstd. The gap's lower bits are in `bits`, and counts from 3 up are in `counts`.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from headweight.base.arrays import Array, compute_offsets, flatten_values, get_list_offsets, make_list_array
from headweight.base.jit import compile_kernel
from headweight.base.settings import NeighborSettings
from headweight.corpus.frequencies import Frequencies
from headweight.corpus.queries import Queries
from headweight.corpus.shard import build_headline_rows, get_published_micros
from headweight.corpus.sparse_rows import SparseRows
from headweight.retrieval.neighbors import SearchQueries, build_headline_probes, select_probe_entries

_WIDTH, _COUNT_SHIFT, _LARGE_COUNT, _PROBE = 31, 5, 3, 128


class _EncodedTerms(NamedTuple):
    starts: Array
    symbols: Array
    bits: Array
    counts: Array


def encode_requests(queries: Queries, settings: NeighborSettings) -> pa.RecordBatch:
    """Return one encoded row for each article of `queries`."""
    starts, term, count = queries.counts
    by_body = settings.retrieval == "body"
    probed = select_probe_entries(queries, settings) if by_body else np.zeros(len(term), np.bool_)
    order = np.argsort(queries.entry_article << 32 | term)
    count = count[order]
    widths, bit_starts, bits = _encode_gaps(starts, term[order])
    symbols = widths | np.minimum(count, _LARGE_COUNT) << _COUNT_SHIFT | _PROBE * probed[order]
    is_large = count >= _LARGE_COUNT
    columns = {
        "article": np.arange(len(queries), dtype=np.int32),
        "norm": queries.compute_norms(queries.counts.value * queries.idf),
        "published": get_published_micros(queries.block),
        "id_key": queries.block["id_key"],
        "symbols": make_list_array(starts, symbols.astype(np.uint8)),
        "bits": make_list_array(bit_starts, bits),
        "counts": make_list_array(compute_offsets(is_large)[starts], cast_to_smallest_dtype(count[is_large])),
    }
    if not by_body:
        headlines = build_headline_rows(queries.block, queries.frequencies)
        columns |= {
            f"headline_{name}": make_list_array(headlines.starts, getattr(headlines, name))
            for name in SparseRows._fields[1:]
        }
    return pa.record_batch(columns)


def decode_requests(requests: pa.RecordBatch, frequencies: Frequencies) -> SearchQueries:
    """Return exactly the values of `build_search_queries`, with the entries of `bodies` sorted by term number."""
    starts = get_list_offsets(requests["symbols"])
    coded = _EncodedTerms(
        starts,
        flatten_values(requests["symbols"]),
        flatten_values(requests["bits"]),
        flatten_values(requests["counts"]).astype(np.int32),
    )
    term, weight, *chosen = _decode_terms(coded, requests["norm"].to_numpy(), frequencies.idf, frequencies.keys)
    probes = SparseRows(*chosen)
    if "headline_term" in requests.column_names:
        terms, counts = requests["headline_term"], requests["headline_value"]
        probes = build_headline_probes(
            SparseRows(get_list_offsets(terms), flatten_values(terms), flatten_values(counts)), frequencies.idf
        )
    return SearchQueries(
        probes, SparseRows(starts, term, weight), requests["published"].to_numpy(), requests["id_key"].to_numpy()
    )


def cast_to_smallest_dtype(counts: Array) -> Array:
    """Return the nonnegative `counts` in the smallest unsigned type that holds them."""
    return counts.astype(np.min_scalar_type(counts.max(initial=0)))


@compile_kernel
def _encode_gaps(starts: Array, term: Array) -> tuple[Array, Array, Array]:
    """Return each gap's highest bit index, each article's byte offset, and the packed lower bits."""
    widths = np.zeros(len(term), np.uint8)
    bit_starts = np.zeros(len(starts), np.int64)
    bits = np.empty(4 * len(term) + len(starts), np.uint8)
    filled = 0
    for article in range(len(starts) - 1):
        last, bit_buffer, size = -1, 0, 0
        for i in range(starts[article], starts[article + 1]):
            gap, last, width = term[i] - last, term[i], 0
            while gap >> width > 1:
                width += 1
            widths[i] = width
            bit_buffer |= (gap - (1 << width)) << size
            size += width
            while size >= 8 or (size > 0 and i + 1 == starts[article + 1]):
                bits[filled] = bit_buffer & 255
                filled, bit_buffer, size = filled + 1, bit_buffer >> 8, size - 8
        bit_starts[article + 1] = filled
    return widths, bit_starts, bits[:filled]


@compile_kernel
def _decode_terms(
    encoded: _EncodedTerms, norm: Array, idf: Array, keys: Array
) -> tuple[Array, Array, Array, Array, Array]:
    """Return each entry's term and cosine weight, then the offsets, terms and weights of the probes."""
    term, weight = np.empty(len(encoded.symbols), np.int32), np.empty(len(encoded.symbols))
    probe, probe_weight = np.empty_like(term), np.empty_like(weight)
    probe_starts = np.zeros(len(encoded.starts), np.int64)
    read = large = probes = 0
    for article in range(len(norm)):
        last, bit_buffer, size = -1, 0, 0
        for i in range(encoded.starts[article], encoded.starts[article + 1]):
            symbol = encoded.symbols[i]
            width, count = symbol & _WIDTH, symbol >> _COUNT_SHIFT & _LARGE_COUNT
            while size < width:
                read, bit_buffer, size = read + 1, bit_buffer | encoded.bits[read] << size, size + 8
            last += 1 << width | bit_buffer & ((1 << width) - 1)
            bit_buffer, size = bit_buffer >> width, size - width
            if count == _LARGE_COUNT:
                count, large = encoded.counts[large], large + 1
            unit = count * idf[last] / norm[article]
            term[i], weight[i] = last, unit * idf[last]
            if symbol & _PROBE:
                # A first score is summed in the order of the keys.
                index = probes
                while index > probe_starts[article] and keys[probe[index - 1]] > keys[last]:
                    probe[index], probe_weight[index] = probe[index - 1], probe_weight[index - 1]
                    index -= 1
                probe[index], probe_weight[index] = last, unit
                probes += 1
        probe_starts[article + 1] = probes
    return term, weight, probe_starts, probe[:probes], probe_weight[:probes]
