"""The options that several commands share. Their values go to the Python API under the same names."""

import logging
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast, get_args

import click

from headweight.base.options import LlmOptions
from headweight.base.progress import log
from headweight.base.settings import MatchMethod, Retrieval, Settings, SummaryMethod, View, resolve_model_location
from headweight.cli.main import ExitCode
from headweight.local.options import build_llm_settings

if TYPE_CHECKING:
    from headweight.llm.usage import LlmUsage

F = TypeVar("F", bound=Callable[..., Any])


def combine_options(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    """Return one decorator that applies `decorators`, whose options appear in the help in this order."""

    def apply_decorators(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply_decorators


def make_choice_option(name: str, literal: Any, help_text: str) -> Callable[[F], F]:
    """Return an option whose choices are the values of the `Literal` type `literal`."""
    return click.option(name, type=click.Choice(get_args(literal)), help=help_text)


def build_command_settings(arguments: dict[str, Any], **sections: tuple[str, ...]) -> Settings:
    """Return the settings of a command's `arguments`. `sections` lists the argument names of each settings section."""
    changes = {section: {name: arguments.pop(name) for name in names} for section, names in sections.items()}
    return build_llm_settings(cast("LlmOptions", arguments), None, **changes)


def exit_if_llm_incomplete(usage: "LlmUsage | None") -> None:
    """Exit with code 4 if the language model left a request unanswered, or gave no valid answer."""
    if usage and usage.is_incomplete:
        sys.stdout.flush()
        click.get_current_context().exit(ExitCode.LLM_INCOMPLETE)


def _parse_column_mappings(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write FIELD=NAME, as in body=記事")
    return dict(pair.split("=", 1) for pair in pairs)


def _set_quiet_logging(context: click.Context, option: click.Parameter, quiet: bool) -> None:
    if quiet:
        log.setLevel(logging.WARNING)


inputs = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=click.Path(readable=False))
optional_inputs = click.argument("inputs", metavar="[INPUT]...", nargs=-1, type=click.Path(readable=False))
store = click.option(
    "--store", metavar="DIR", type=click.Path(), required=True, help="The store: a directory or a URI."
)
against_store = click.option(
    "--store", metavar="DIR", type=click.Path(), help="Use this store as the corpus, instead of the input."
)
reset_settings = click.option(
    "--reset-settings", is_flag=True, help="Start from the default model and scoring settings, not the store's."
)
CLUSTER = ("master", "task_memory_mb")
cluster = combine_options(
    click.option(
        "--master", metavar="URL", help="The Spark master, or sc://HOST for Spark Connect.  [default: local[*]]"
    ),
    click.option("--task-memory-mb", metavar="MB", type=float, help="A task's memory for its shard.  [default: 1536]"),
)
conf = click.option("--conf", metavar="FILE", type=click.Path(), help="A TOML settings file; options override it.")
reading = combine_options(
    conf,
    click.option("--encoding", metavar="NAME", help="The input's encoding, if it cannot be detected (cp932, euc-jp)."),
    click.option(
        "--column",
        "columns",
        metavar="FIELD=NAME",
        multiple=True,
        callback=_parse_column_mappings,
        help="Read id, headline, subheadline, body, published, updated or status from this column or dotted path.",
    ),
    click.option("--include-unpublished", is_flag=True, default=None, help="Also read embargoed and draft articles."),
    click.option("--max-reject-share", metavar="R", type=float, help="Fail above this share.  [default: 0.1]"),
    click.option(
        "-q", "--quiet", is_flag=True, expose_value=False, callback=_set_quiet_logging, help="Print no progress."
    ),
)
keep = click.option(
    "--keep",
    metavar="COLUMN",
    multiple=True,
    callback=lambda context, option, names: names or None,
    help="Carry this input column into the results. `body` is the text that offsets point into.",
)
model = click.option("--model", metavar="DIR", type=click.Path(), help="Models made by `headweight fit`.")
searching = combine_options(
    click.option("--neighbors", metavar="N", type=int, help="The size of Ds.  [default: 30; 300 by headline]"),
    make_choice_option("--retrieval", Retrieval, "How to find Ds.  [default: body]"),
    click.option("--window-days", metavar="N", type=int, help="Take Ds from within N days of the article."),
    click.option("--earlier-only/--no-earlier-only", default=None, help="Take Ds from earlier articles only."),
    model,
)
workers = click.option("--workers", metavar="N", type=int, help="Cores to use.  [default: all]")
shared = combine_options(searching, reading, workers)
weighting = combine_options(
    make_choice_option("--method", SummaryMethod, "How to weigh terms.  [default: fitted; hgs with --view]"),
    make_choice_option("--view", View, "Which of the published weights to use.  [default: common]"),
)
SUMMARY = ("ratio", "sentences", "lines", "chars", "line_chars", "method", "view")
summary = combine_options(
    click.option("--ratio", metavar="R", type=float, help="Keep this share of the characters.  [default: 0.3]"),
    click.option("--sentences", metavar="N", type=int, help="Keep N sentences."),
    click.option("--lines", metavar="N", type=int, help="Write a digest of N short lines."),
    click.option("--chars", metavar="N", type=int, help="At most N characters; also with --sentences or --lines."),
    click.option("--line-chars", metavar="N", type=int, help="At most N characters in each of the --lines."),
    weighting,
)
house = click.option(
    "--house",
    metavar="FILE",
    type=click.Path(resolve_path=True),
    multiple=True,
    callback=lambda context, option, paths: paths or None,
    help="The newsroom's abbreviations and accepted findings. Repeat it to merge files.",
)
deep = combine_options(
    click.option("--deep/--no-deep", default=None, help="Add an entailment model. Needs the extra [deep]."),
    click.option(
        "--deep-model",
        metavar="NAME|DIR",
        callback=lambda context, option, model: resolve_model_location(model),
        help="That model, on Hugging Face or in a directory.",
    ),
)
AUDITING = ("house", "flag_above", "deep", "deep_model")
auditing = combine_options(
    house,
    deep,
    click.option(
        "--flag-above", metavar="RISK", type=float, help="Flag a risk of at least this.  [default: the model's]"
    ),
)
llm_endpoint = combine_options(
    click.option("--llm", metavar="URL", help="Send text to this OpenAI-compatible endpoint. Needs the extra [llm]."),
    click.option("--llm-model", metavar="NAME", help="The model's name at that endpoint."),
    click.option("--llm-concurrency", metavar="N", type=int, help="Requests in flight.  [default: 8]"),
    click.option("--llm-timeout", metavar="SECONDS", type=float, help="For one answer.  [default: 120]"),
)
llm_batch = combine_options(
    llm_endpoint,
    click.option("--dry-run", is_flag=True, default=None, help="Only estimate the requests and tokens for --llm."),
)
llm_review = combine_options(
    llm_batch,
    click.option("--llm-share", metavar="R", type=float, help="Send the riskiest R of the headlines.  [default: 0.2]"),
)
headline_method = make_choice_option("--method", MatchMethod, "How to score a headline.  [default: fitted]")
MATCHING = ("top", "one_to_one", "method")
matching = combine_options(
    click.option("--headlines", metavar="FILE", type=click.Path(), help="Candidates.  [default: the corpus's own]"),
    click.option("--top", metavar="N", type=int, help="Headlines for each article.  [default: 1]"),
    click.option("--one-to-one/--no-one-to-one", default=None, help="Give each headline to one article at most."),
    headline_method,
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the rows as JSON Lines.")
explain = click.option("--explain", is_flag=True, help="Show what each score is made of.")
