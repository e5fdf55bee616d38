"""Stored answers, keyed by model, instructions and text, and grouped by article so that a deletion erases them."""

import hashlib
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Protocol

import msgspec

from headweight.base.progress import log

if TYPE_CHECKING:
    from headweight.llm.prompts import Prompt


class CacheFileSystem(Protocol):
    """The operations of the store's file system interface that the cache uses. They raise `OSError`."""

    def list_directory(self, directory: str) -> Sequence[object]: ...

    def read(self, path: str) -> bytes: ...

    def write(self, path: str, data: bytes) -> None: ...

    def delete(self, path: str) -> None: ...


class AnswerCache:
    """One file for each answer, at `directory/XX/ARTICLE_HASH/PROMPT_HASH`, written as soon as the answer arrives."""

    def __init__(self, file_system: CacheFileSystem, directory: str) -> None:
        self._file_system = file_system
        self._directory = directory
        self._has_warned = False

    def read(self, model: str, prompt: "Prompt") -> str | None:
        """Return the stored answer, or `None` if there is none or its file was cut short."""
        try:
            return msgspec.json.decode(self._file_system.read(self._get_path(model, prompt)), type=str)
        except (OSError, ValueError):
            return None

    def write(self, model: str, prompt: "Prompt", answer: str) -> None:
        """Store an answer. A failure is logged once, and only costs a repeated request later."""
        try:
            self._file_system.write(self._get_path(model, prompt), msgspec.json.encode(answer))
        except OSError as error:
            if not self._has_warned:
                log.warning("cannot cache the language model's answers in %s: %s", self._directory, error)
            self._has_warned = True

    def delete_articles(self, article_ids: Collection[str]) -> None:
        """Erase every answer about these articles. Raises `OSError` if one cannot be erased."""
        if article_ids and self._file_system.list_directory(self._directory):
            for article_id in article_ids:
                self._file_system.delete(self._get_article_directory(article_id))

    def _get_article_directory(self, article_id: str) -> str:
        article_hash = _hash_value(article_id)
        return f"{self._directory}/{article_hash[:2]}/{article_hash}"  # The first level keeps a listing short.

    def _get_path(self, model: str, prompt: "Prompt") -> str:
        return f"{self._get_article_directory(prompt.article_id)}/{_hash_value([model, prompt.build_request()])}"


def _hash_value(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:32]
