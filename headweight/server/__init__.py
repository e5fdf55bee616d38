"""The editors' desk and the JSON API, over one store. See docs/desk.md."""

import os
from collections.abc import Sequence
from importlib.util import find_spec

from headweight.base.errors import HeadweightError
from headweight.base.options import LlmOptions, Location, list_house_files
from headweight.base.settings import Language, Settings, resolve_model_location
from headweight.local.options import build_llm_settings


def serve(
    store: Location,
    *,
    port: int | None = None,
    host: str | None = None,
    token_file: Location | None = None,
    allow_hosts: Sequence[str] | None = None,
    decisions: Location | None = None,
    path_prefix: str | None = None,
    lang: Language | None = None,
    house: Location | Sequence[Location] | None = None,
    flag_above: float | None = None,
    deep: bool | None = None,
    deep_model: Location | None = None,
    llm: str | None = None,
    llm_model: str | None = None,
    llm_concurrency: int | None = None,
    llm_timeout: float | None = None,
    model: Location | None = None,
    conf: Location | Settings | None = None,
) -> None:
    """Serve the desk for `store`, print its address, and return when the process is interrupted.

    Args:
        store: A store's directory or URI.
        port: The port to listen on; 0 takes any free one. Default: 8765.
        host: The address to listen on. Default: 127.0.0.1.
        token_file: A file that holds the token. Default: `$HEADWEIGHT_TOKEN`, or else a random token, which is part
            of the printed address.
        allow_hosts: Further host names that clients use, such as a proxy's.
        decisions: The SQLite file of decisions. Default: `STORE/desk/decisions.db`.
        path_prefix: The desk's path behind a proxy that does not strip it, such as "/desk".
        lang: The pages' language, "ja" (the default) or "en".
        house: House files to use in place of the store's, for drafts and for the stored flags.
        flag_above: As for `audit`, like `deep`, `deep_model` and `model`. They override the store's, for drafts.
        llm: An OpenAI-compatible endpoint for second opinions and suggestions. It goes with `llm_model`,
            `llm_concurrency` and `llm_timeout`, as for `audit`.
        conf: A settings file, or a `Settings`.

    Raises:
        HeadweightError: A setting is invalid, the store cannot be read, or the port is in use.
    """
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise HeadweightError('the desk needs the extra [serve]: pip install "headweight[serve]"')
    from headweight.server.lifecycle import open_server

    server = {
        "port": port,
        "host": host,
        "token_file": token_file and os.fspath(token_file),
        "allow_hosts": [allow_hosts] if isinstance(allow_hosts, str) else allow_hosts,
        "path_prefix": path_prefix,
        "decisions": decisions and os.fspath(decisions),
    }
    headlines = {
        "house": list_house_files(house),
        "flag_above": flag_above,
        "deep": deep,
        "deep_model": resolve_model_location(deep_model),
    }
    options = LlmOptions(
        conf=conf, model=model, llm=llm, llm_model=llm_model, llm_concurrency=llm_concurrency, llm_timeout=llm_timeout
    )
    settings = build_llm_settings(options, server=server, report={"lang": lang}, headlines=headlines)
    with open_server(store, settings) as desk:
        print(f"The desk is at {desk.sign_in_url} (Ctrl-C stops it)", flush=True)
        desk.run()
