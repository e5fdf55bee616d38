"""`headweight serve`: the editors' desk and the JSON API."""

from typing import Any

import click

from headweight import server
from headweight.base.settings import Language
from headweight.cli import options


@click.command()
@options.store
@click.option("--port", metavar="N", type=int, help="0 takes any free port.  [default: 8765]")
@click.option("--host", metavar="ADDRESS", help="The address to listen on.  [default: 127.0.0.1]")
@click.option(
    "--token-file",
    metavar="FILE",
    type=click.Path(),
    help="Holds the token.  [default: $HEADWEIGHT_TOKEN, or a random one]",
)
@click.option(
    "--allow-host", "allow_hosts", metavar="NAME", multiple=True, help="A further name that people reach the desk by."
)
@click.option(
    "--decisions",
    metavar="FILE",
    type=click.Path(),
    help="The SQLite file of decisions.  [default: DIR/desk/decisions.db]",
)
@options.make_choice_option("--lang", Language, "The pages' language.  [default: ja]")
@click.option(
    "--path-prefix", metavar="PATH", help="The desk's path behind a proxy that does not strip it, such as /desk."
)
@options.auditing
@options.llm_endpoint
@options.model
@options.conf
def serve(store: str, allow_hosts: tuple[str, ...], **given: Any) -> None:
    """Serve the desk for a store: review flags, search the archive, and check drafts. Needs the [serve] extra.

    \b
    Examples:
      headweight serve --store news-store
      headweight serve --store news-store --host 0.0.0.0 --token-file desk-token --allow-host desk.example.jp
    """
    server.serve(store, allow_hosts=allow_hosts or None, **given)
