"""The Python API of local mode. Each function does what the command of the same name does."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Unpack

import pyarrow as pa

from headweight.base.errors import HeadweightError
from headweight.base.options import LlmOptions, Location, Options, list_house_files
from headweight.base.settings import MatchMethod, SummaryMethod, View, resolve_model_location
from headweight.local.llm import open_llm
from headweight.local.options import Articles, build_llm_settings, build_settings
from headweight.local.parallel import analyze_articles
from headweight.local.result import Result
from headweight.local.session import Session, load_input, open_session
from headweight.readers import append_kept_columns
from headweight.retrieval.neighbors import build_neighbor_lists
from headweight.summaries import keywords as keywords_stage
from headweight.summaries import summarize as summarize_stage
from headweight.summaries.salience import load_summary_model

if TYPE_CHECKING:
    from headweight.auditing.house import House
    from headweight.llm.context import LlmContext

DEFAULT_KEYWORDS = 10
DEFAULT_WRITTEN_LINES = 3


def summarize(
    articles: Articles,
    *,
    ratio: float | None = None,
    sentences: int | None = None,
    lines: int | None = None,
    chars: int | None = None,
    line_chars: int | None = None,
    method: SummaryMethod | None = None,
    view: View | None = None,
    explain: bool = False,
    store: Location | None = None,
    **options: Unpack[LlmOptions],
) -> Result:
    """Summarize each article by quoting or shortening its sentences.

    Args:
        articles: Files, a list of dicts or bodies, an Arrow table or a pandas DataFrame.
        ratio: The share of the characters to keep. The default length is a ratio of 0.3.
        sentences: The number of whole sentences to keep.
        lines: The number of shortened lines of a digest.
        chars: The maximum length, alone or with `sentences` or `lines`.
        line_chars: The maximum length of each of the `lines`. By default, `chars` over `lines` plus a quarter.
        method: How terms are weighed: `fitted` (the default), or a published weighting.
        view: Which view of a published weighting to use.
        explain: Add each sentence's term contributions as `explanation`, and the `body`.
        store: A store to use as the corpus, with its settings. By default, the corpus is `articles`.
        **options: See `LlmOptions`.

    Returns:
        A row for each article, with `id`, `summary`, `sentences`, `lines`, `needs_review` and `source`.

    Raises:
        HeadweightError: The input, a setting or the store is invalid.
    """
    lengths = {"ratio": ratio, "sentences": sentences, "lines": lines, "chars": chars, "line_chars": line_chars}
    settings = build_llm_settings(options, store, summary=lengths | {"method": method, "view": view})
    if options.get("llm") and not (settings.summary.lines or settings.summary.chars):
        if ratio or sentences:
            raise HeadweightError("--llm writes digests, while --ratio and --sentences quote the body: give --lines")
        settings = settings.replace(summary={"lines": DEFAULT_WRITTEN_LINES})
    model = load_summary_model(settings)
    auditor = None
    if settings.summary.lines or settings.summary.chars:
        from headweight.auditing.verdicts import load_audit_models

        auditor = summarize_stage.Auditor(load_audit_models(settings), settings.headlines)
    if settings.summary.lines:
        import_module("headweight.summaries.compression.digests")  # Import it once, before forking.
    with open_llm(settings, auditor.models if auditor else None) as llm:
        session = open_session(articles, settings, store)
        table = session.map_neighbor_contexts(
            "summarizing",
            lambda context: summarize_stage.summarize_block(
                context, model, settings.summary, explain, session.lexicon, auditor
            ),
            smart=settings.summary.method == "smart",
            links=bool(settings.summary.lines),
            tokenizes=bool(settings.summary.lines),
        )
        if llm:
            from headweight.llm.digests import rewrite_digests

            table = rewrite_digests(llm, table, session.loaded.articles, settings.summary)
    if explain:
        table = table.append_column("body", session.loaded.articles["body"])
    return _build_result(session, table, llm)


def keywords(
    articles: Articles,
    *,
    top: int = DEFAULT_KEYWORDS,
    method: SummaryMethod | None = None,
    view: View | None = None,
    store: Location | None = None,
    **options: Unpack[Options],
) -> Result:
    """List the terms with the highest weight in each article.

    Args:
        articles: Files, a list of dicts or bodies, an Arrow table or a pandas DataFrame.
        top: The number of keywords for each article, or 0 for every term.
        method: How terms are weighed: `fitted` (the default), or a published weighting.
        view: Which view of a published weighting to use.
        store: A store to use as the corpus, with its settings. By default, the corpus is `articles`.
        **options: See `Options`.

    Returns:
        A row for each keyword, with `id`, `term` and `weight`.

    Raises:
        HeadweightError: The input, a setting or the store is invalid.
    """
    if top < 0:
        raise HeadweightError(f"top must be at least 0 (which means every term), got {top}")
    settings = build_settings(options, store, summary={"method": method, "view": view})
    model = load_summary_model(settings)
    session = open_session(articles, settings, store)
    table = session.map_neighbor_contexts(
        "weighing",
        lambda context: keywords_stage.extract_keywords(context, model, settings.summary, top, session.lexicon),
        smart=settings.summary.method == "smart",
        tokenizes=top > 0,
    )
    return _build_result(session, table)


def neighbors(articles: Articles, *, store: Location | None = None, **options: Unpack[Options]) -> Result:
    """List each article's most similar articles: its Ds without itself.

    Args:
        articles: Files, a list of dicts or bodies, an Arrow table or a pandas DataFrame.
        store: A store to use as the corpus, with its settings. By default, the corpus is `articles`.
        **options: See `Options`.

    Returns:
        A row for each article, with `id` and `neighbors`: a list of `id` and `similarity`, nearest first.

    Raises:
        HeadweightError: The input, a setting or the store is invalid.
    """
    session = open_session(articles, build_settings(options, store), store)
    table = session.map_neighbor_contexts(
        "searching", lambda context: build_neighbor_lists(context.queries.block, context.neighbors)
    )
    return _build_result(session, table)


def stories(
    articles: Articles | None = None,
    *,
    id: str | None = None,
    timeline: bool = False,
    store: Location | None = None,
    **options: Unpack[Options],
) -> Result:
    """Group articles into running stories, and find the sentences that each one adds.

    Args:
        articles: The input, as for `summarize`. Without it, the result is the store's stories.
        id: Return only the timeline of this article's story.
        timeline: Return whole stories in time order, with `published`, `headline` and `new_text`.
        store: A store to use as the corpus, with its settings. By default, the corpus is `articles`.
        **options: See `Options`.

    Returns:
        A row for each article, with `id`, `story_id`, `position` and `new`.

    Raises:
        HeadweightError: The input, a setting or the store is invalid.
    """
    from headweight.local.stories import StoredStories, find_stories
    from headweight.store import Store

    settings = build_settings(options, store)
    if articles is None and store is None:
        raise HeadweightError("give articles, a store, or both")
    stored_stories = None if store is None else StoredStories(Store(store), settings)
    if articles is None and stored_stories:
        empty_input = load_input([], settings)
        table = stored_stories.build_timelines(id) if timeline or id is not None else stored_stories.rows
        table = stored_stories.append_kept_columns(table, settings.input.keep)
        return Result(table, empty_input.rejects, empty_input.tally, stored_stories.manifest.tokenizer)
    session = open_session(articles, settings, store)
    return _build_result(session, find_stories(session, stored_stories, timeline, id))


def match(
    articles: Articles,
    headlines: Articles | None = None,
    *,
    top: int | None = None,
    one_to_one: bool | None = None,
    method: MatchMethod | None = None,
    explain: bool = False,
    store: Location | None = None,
    **options: Unpack[Options],
) -> Result:
    """Find the headlines that fit each article best.

    Args:
        articles: Files, a list of dicts or bodies, an Arrow table or a pandas DataFrame.
        headlines: The candidates, in the same forms. By default, the corpus's own headlines.
        top: The number of headlines for each article. By default, 1.
        one_to_one: Give each headline to at most one article.
        method: `fitted` (the default), or a published method.
        explain: Add the contributions to each score as `explanation`.
        store: A store to use as the corpus, with its settings. By default, the corpus is `articles`.
        **options: See `Options`.

    Returns:
        A row for each match, with `id`, `rank`, `headline_id`, `headline` and `score`.

    Raises:
        HeadweightError: The input, a setting or the store is invalid.
    """
    from headweight.local.matching import match_blocks

    settings = build_settings(options, store, headlines={"top": top, "one_to_one": one_to_one, "method": method})
    candidate_input = None if headlines is None else load_input(headlines, settings, "headline")
    session = open_session(articles, settings, store)
    candidates = (
        analyze_articles(candidate_input.articles, session.lexicon, settings.workers) if candidate_input else None
    )
    result = _build_result(session, match_blocks(session.corpus, session.blocks, candidates, settings, explain))
    if candidate_input is None:
        return result
    rejects = pa.concat_tables([result.rejects, candidate_input.rejects])
    return Result(result.table, rejects, result.tally + candidate_input.tally, result.signature)


def audit(
    articles: Articles,
    *,
    candidates: Articles | None = None,
    house: "Location | Sequence[Location] | House | None" = None,
    deep: bool | None = None,
    deep_model: Location | None = None,
    flag_above: float | None = None,
    flag_below: float | None = None,
    published_score: MatchMethod | None = None,
    explain: bool = False,
    store: Location | None = None,
    **options: Unpack[LlmOptions],
) -> Result:
    """Check that each headline says what its article does.

    Args:
        articles: Files, a list of dicts or bodies, an Arrow table or a pandas DataFrame.
        candidates: Rows of `id` and `headline` to check instead of the articles' own headlines.
        house: One or more house files, with the newsroom's abbreviations and accepted findings.
        deep: Add the entailment model. Needs the extra `[deep]`.
        deep_model: That model's name on Hugging Face, or its directory.
        flag_above: Flag a `risk` of at least this. By default, the model's threshold.
        flag_below: Flag a `fit` below this instead.
        published_score: The published method for the column `published_score`.
        explain: Add the contributions to the log-odds of `fit` as `explanation`.
        store: A store to use as the corpus, with its settings. By default, the corpus is `articles`.
        **options: See `LlmOptions`.

    Returns:
        A row for each article or candidate, with `id`, `headline`, `risk`, `flagged`, `findings` and more.

    Raises:
        HeadweightError: The input, a setting or the store is invalid.
    """
    from headweight.auditing.house import House
    from headweight.auditing.verdicts import load_audit_models
    from headweight.local.candidates import audit_candidates, read_candidate_headlines
    from headweight.local.matching import audit_blocks

    paths = None if isinstance(house, House) else list_house_files(house)
    changes: dict[str, object] = {
        "flag_above": flag_above,
        "flag_below": flag_below,
        "method": published_score,
        "house": paths,
    }
    changes |= {"deep": deep, "deep_model": resolve_model_location(deep_model)}
    settings = build_llm_settings(options, store, headlines=changes)
    models = load_audit_models(settings, house if isinstance(house, House) else None)
    with open_llm(settings, models) as llm:
        session = open_session(articles, settings, store, has_candidates=candidates is not None)
        if candidates is None:
            table = audit_blocks(session.corpus, session.blocks, settings, explain, models)
        else:
            proposed = read_candidate_headlines(candidates, session.loaded.articles, settings)
            table = audit_candidates(session, proposed, models, explain)
        if llm:
            from headweight.llm.review import review_headlines, select_riskiest

            indices = select_riskiest(table, settings.llm.share if candidates is None else 1)
            table = review_headlines(llm, table, session.loaded.articles, indices)
    return _build_result(session, table, llm)


def suggest(
    articles: Articles,
    *,
    top: int | None = None,
    chars: int | None = None,
    house: Location | Sequence[Location] | None = None,
    deep: bool | None = None,
    deep_model: Location | None = None,
    flag_above: float | None = None,
    store: Location | None = None,
    **options: Unpack[LlmOptions],
) -> Result:
    """Have a language model propose headlines, and return those that pass the audit. Needs `llm` and `llm_model`.

    Args:
        articles: Files, a list of dicts or bodies, an Arrow table or a pandas DataFrame.
        top: The maximum number of headlines for each article. By default, 3.
        chars: The maximum length of a headline. By default, 30.
        house: One or more house files, whose abbreviations the headlines may use.
        deep: Audit the proposals with the entailment model too.
        deep_model: That model's name on Hugging Face, or its directory.
        flag_above: Reject a proposal with a `risk` of at least this. By default, the model's threshold.
        store: A store to use as the corpus, with its settings. By default, the corpus is `articles`.
        **options: See `LlmOptions`.

    Returns:
        A row for each headline that passed, with `id`, `rank`, `headline` and `risk`. An article may have none.

    Raises:
        HeadweightError: No endpoint is given, or the input, a setting or the store is invalid.
    """
    from headweight.llm.suggestions import suggest_headlines
    from headweight.local.candidates import audit_candidates

    headlines = {"house": list_house_files(house), "flag_above": flag_above}
    entailment = {"deep": deep, "deep_model": resolve_model_location(deep_model)}
    lengths = {"top": top, "chars": chars}
    settings = build_llm_settings(options, store, headlines={**headlines, **entailment}, suggestions=lengths)
    with open_llm(settings) as llm:
        if llm is None:
            raise HeadweightError("suggest needs a language model: give --llm URL and --llm-model NAME")
        session = open_session(articles, settings, store, has_candidates=True)
        audit_proposals = partial(audit_candidates, session, models=llm.models)
        table = suggest_headlines(llm, session.loaded.articles, settings.suggestions, audit_proposals)
    return _build_result(session, table, llm)


def _build_result(session: Session, table: pa.Table, llm: "LlmContext | None" = None) -> Result:
    loaded = session.loaded
    table = append_kept_columns(table, loaded.articles, session.settings.input.keep)
    usage = llm.client.usage if llm else None
    return Result(table, loaded.rejects, loaded.tally, session.lexicon.signature, loaded.articles, usage)
