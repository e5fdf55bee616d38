"""The `headweight` command: dispatches to a subcommand, and turns an error into one line and an exit code."""

import gc
import logging
import sys
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from importlib import import_module
from typing import NoReturn

import click

from headweight import __version__
from headweight.base.errors import HeadweightError
from headweight.base.process import configure_allocators
from headweight.base.progress import log
from headweight.cli.language import add_language_option, translate, translate_counts
from headweight.cli.lifetime import discard_unwritten_output, handle_termination_signals, prepare_streams
from headweight.cli.terminal import sanitize_text


class ExitCode(IntEnum):
    ERROR = 1
    USAGE = 2
    FLAGGED = 3
    LLM_INCOMPLETE = 4
    INTERRUPTED = 130
    CLOSED_PIPE = 141


_MODULES = {
    "demo": "demo",
    "audit": "local",
    "summarize": "local",
    "suggest": "local",
    "keywords": "local",
    "match": "local",
    "stories": "local",
    "report": "report",
    "serve": "serve",
    "run": "run",
    "match-job": "match_job",
    "status": "store",
    "rollback": "store",
    "clean": "store",
    "evaluate": "evaluate",
    "fit": "fit",
}


class _LazyCommandGroup(click.Group):
    """Imports a subcommand's module only when that subcommand is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"headweight.cli.{_MODULES[cmd_name]}")
        return add_language_option(getattr(module, cmd_name.replace("-", "_")))

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            ctx.exit(ExitCode.CLOSED_PIPE)


@click.group(cls=_LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="headweight")
def headweight() -> None:
    """Check headlines and summarize Japanese news, given what similar articles say.

    \b
    Examples:
      headweight demo
      headweight audit tonight.csv
      headweight run archive.jsonl.gz --store news-store
      headweight summarize draft.txt --store news-store

    \b
    Exit codes: 0 done, 1 bad input or a failed run, 2 bad usage, 3 flagged (--fail-on-flag),
    4 the language model left requests unanswered, 130 interrupted, 141 closed pipe, 143 terminated.
    """


class _SanitizingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        template = translate(str(record.msg))
        arguments = tuple(map(translate_counts, record.args or ()))
        return sanitize_text(template % arguments if arguments else template)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command line with `arguments`, by default `sys.argv`, and exit the process."""
    prepare_streams()
    handler = logging.StreamHandler()
    handler.setFormatter(_SanitizingFormatter())
    log.handlers = [handler]
    log.propagate = False
    log.setLevel(logging.INFO)
    configure_allocators()
    with handle_termination_signals() as received:
        code = _invoke_command(arguments)
    discard_unwritten_output()
    gc.freeze()
    sys.exit(128 + received[0] if received else code)


def _invoke_command(arguments: Sequence[str] | None) -> int:
    try:
        return int(headweight.main(arguments, "headweight", standalone_mode=False) or 0)
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        return ExitCode.INTERRUPTED
    except (HeadweightError, OSError) as error:
        log.error("headweight: %s", error)
        return ExitCode.ERROR
