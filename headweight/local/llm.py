"""Sets up the language model for a command of local mode."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from headweight.base.progress import log
from headweight.base.settings import Settings

if TYPE_CHECKING:
    from headweight.auditing.verdicts import AuditModels
    from headweight.llm.context import LlmContext


@contextmanager
def open_llm(settings: Settings, models: "AuditModels | None" = None) -> Iterator["LlmContext | None"]:
    """Yield the context for `settings.llm`, or `None` without an endpoint. Logs the request counts at the end."""
    if not settings.llm.url:
        yield None
        return
    from headweight.auditing.verdicts import load_audit_models
    from headweight.llm.client import LlmClient
    from headweight.llm.context import LlmContext
    from headweight.store.answer_cache import open_user_cache
    from headweight.text.lexicon import load_lexicon

    client = LlmClient(settings.llm, open_user_cache())
    yield LlmContext(client, models or load_audit_models(settings), load_lexicon(settings.text))
    log.warning("%s", client.usage)
