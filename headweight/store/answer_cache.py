"""Where the language model's answers are cached: in the store for a refresh, and in the user's cache otherwise."""

import shutil
import time
from collections.abc import Collection
from contextlib import suppress

from headweight.base.errors import HeadweightError
from headweight.base.user_cache import EXPIRY_SECONDS, get_cache_root
from headweight.llm.cache import AnswerCache
from headweight.store.filesystems import LocalFileSystem
from headweight.store.reader import StoreReader

_DIRECTORY = "llm-answers"


def open_store_cache(store: StoreReader) -> AnswerCache:
    """Return the cache in `store`. It belongs to no version, so it outlasts a killed run."""
    return AnswerCache(store.filesystem, f"{store.root}/{_DIRECTORY}")


def open_user_cache() -> AnswerCache:
    """Return the cache of local mode, after removing the articles that got no new answer for `EXPIRY_SECONDS`."""
    directory = get_cache_root() / _DIRECTORY
    with suppress(OSError):  # `AnswerCache.write` reports an unusable directory.
        directory.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        directory.mkdir(mode=0o700, exist_ok=True)
        directory.touch()  # Otherwise the index cache would evict the whole directory.
        for article_directory in directory.glob("*/*"):
            if time.time() - article_directory.stat().st_mtime > EXPIRY_SECONDS:
                shutil.rmtree(article_directory, ignore_errors=True)
    return AnswerCache(LocalFileSystem(), str(directory))


def erase_answers(store: StoreReader, article_ids: Collection[str]) -> None:
    """Erase the cached answers about deleted articles, which quote their text, from the store and the user's cache."""
    try:
        open_store_cache(store).delete_articles(article_ids)
    except OSError as error:
        raise HeadweightError(f"cannot erase cached answers in {store.root}/{_DIRECTORY}: {error}") from error
    with suppress(OSError):  # A driver in a container may have no usable cache directory.
        AnswerCache(LocalFileSystem(), str(get_cache_root() / _DIRECTORY)).delete_articles(article_ids)
