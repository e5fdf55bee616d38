"""The current version under fixed names, for other programs: `STORE/current/TABLE` and `STORE/delta/TABLE`.

Exports are updated after the commit, so a failure or a crash can leave them stale. Every later run, clean-up and
rollback updates them again, and `status` fails in the meantime.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from headweight.base.errors import HeadweightError
from headweight.store.exports import current, delta
from headweight.store.filesystems.base import get_first_line, wrap_os_errors
from headweight.store.manifest import Manifest
from headweight.store.paths import is_local
from headweight.store.reader import StoreReader


@contextmanager
def update_exports_around(store: StoreReader) -> Iterator[None]:
    """Update the Delta tables on entry and `current/` on exit, and then raise `HeadweightError` if either failed.

    The body may remove old versions. By then the Delta logs no longer name their files, and afterwards `current/` drops
    its hard links to them. A failed update does not stop the body, which may be what frees a full disk.
    """
    failures = []

    def try_update(name: str, update: Callable[[StoreReader], None]) -> None:
        try:
            update(store)
        except (HeadweightError, OSError) as error:
            failures.append(f"{store.root}/{name} ({get_first_line(error)})")

    try_update(delta.DIRECTORY, delta.update_delta_tables)
    yield
    try_update(current.LINK, current.update_current_link if is_local(store.root) else current.remove_uploaded_copy)
    if failures:
        raise HeadweightError(
            f"version {store.current().version} is published, but readers may still get older or deleted rows: cannot "
            f"update {' or '.join(failures)}. Remove the cause, and run `headweight clean --store {store.root}`"
        )


def verify_exports(store: StoreReader, manifest: Manifest, verify_checksums: bool, require_updated: bool) -> None:
    """Raise `HeadweightError` if `current/` is damaged or, with `require_updated`, if an export is stale."""
    with wrap_os_errors(f"check the store {store.root}"):
        fault = current.find_fault(store, manifest, verify_checksums, require_updated) if is_local(store.root) else None
        fault = fault or (delta.find_fault(store, manifest) if require_updated else None)
    if fault and store.current() == manifest:  # Otherwise a newer run has changed the exports meanwhile.
        raise HeadweightError(f"{store.root}/{fault}: run `headweight clean --store {store.root}`")
