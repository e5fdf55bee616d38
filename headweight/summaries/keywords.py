"""Each article's keywords."""

import pyarrow as pa

from headweight.base.settings import SummarySettings
from headweight.corpus.sentences import get_query_sentences
from headweight.retrieval.context import NeighborContext
from headweight.summaries.names import expand_terms_to_names, select_top_names
from headweight.summaries.salience import SummaryModel, predict_salience
from headweight.summaries.tags import select_tags
from headweight.summaries.term_features import compute_term_features
from headweight.text.lexicon import Lexicon

DEFAULT_KEYWORD_COUNT = 10
KEYWORDS = pa.schema({"id": pa.string(), "term": pa.string(), "weight": pa.float64()})


def extract_keywords(
    context: NeighborContext, model: SummaryModel, settings: SummarySettings, top: int, lexicon: Lexicon
) -> pa.RecordBatch:
    """Return `KEYWORDS`: each article's `top` keywords, heaviest first.

    The default method gives tags, and a published weighting gives terms as whole names. A `top` of 0 gives every term
    as it is counted.
    """
    if settings.fitted:
        weights = predict_salience(compute_term_features(context, get_query_sentences(context.queries)), model)
    else:
        weights = context.compute_weights(*settings.theme_weight)
    block = context.queries.block
    if top and settings.fitted:
        best = select_tags(block, weights, top, lexicon)
    else:
        terms = expand_terms_to_names(block, lexicon) if top else block["terms"].flatten().dictionary_decode()
        best = select_top_names(context.queries.entry_article, terms, weights, top or len(terms))
    return pa.record_batch([block["id"].take(best["article"]), best["term"], best["weight"]], KEYWORDS)
