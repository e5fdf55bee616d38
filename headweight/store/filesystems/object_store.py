"""Implements `FileSystem.publish` where a rename is not atomic, as on S3.

A conditional PUT (`If-None-Match: *`) lets exactly one writer create the target. Some servers ignore that header, and
some clients cannot send it, so it is used only after a probe. Otherwise writers exclude each other by marker files:
each creates its markers and then lists the others', so two writers cannot both find none.
"""

from collections.abc import Callable

from headweight.store.filesystems.base import FileSystem

# The time after which a run without a heartbeat, or a marker file, counts as left by a crash.
EXPIRY_SECONDS = 600.0

Put = Callable[[str, bytes], None]


def publish_object(filesystem: FileSystem, staged: str, target: str, put_if_absent: Put | None) -> None:
    """Create `target` with the content of `staged`, unless `target` exists.

    Args:
        filesystem: A file system on which `write` makes a new file appear atomically.
        staged: The staged file, whose name ends in `.staged`.
        target: The file to create.
        put_if_absent: Sends a conditional PUT, and raises `FileExistsError` if the server refuses it. None if the
            client cannot send one.

    Raises:
        BlockingIOError: Another writer is publishing, and one of the two cannot use a conditional PUT.
    """
    if put_if_absent and _supports_conditional_put(filesystem, _get_marker_path(staged, "probe"), put_if_absent):
        _require_no_other_marker(filesystem, staged, ".exclusive")
        put_if_absent(target, filesystem.read(staged))
    else:
        publish_exclusively(filesystem, staged, target, lambda: filesystem.write(target, filesystem.read(staged)))


def publish_exclusively(filesystem: FileSystem, staged: str, target: str, create_target: Callable[[], None]) -> None:
    """Call `create_target` if `target` does not exist. Raise `BlockingIOError` if another writer has staged a file."""
    marker = _get_marker_path(staged, "exclusive")
    try:
        filesystem.write(marker, b"")
        _require_no_other_marker(filesystem, staged, ".staged")
        if filesystem.get_info(target) is None:
            create_target()
    except BlockingIOError:
        filesystem.delete(marker)
        raise
    # After any other error the marker stays until it expires, because the request may still reach the server.
    filesystem.delete(marker)


def _supports_conditional_put(filesystem: FileSystem, probe: str, put_if_absent: Put) -> bool:
    """Return whether the server refuses a conditional PUT to the existing object `probe`."""
    filesystem.write(probe, b"first")
    try:
        put_if_absent(probe, b"second")
    except OSError as error:  # After any other error, such as 501 Not Implemented, marker files are still safe.
        return isinstance(error, FileExistsError)
    finally:
        filesystem.delete(probe)
    return False


def _require_no_other_marker(filesystem: FileSystem, staged: str, suffix: str) -> None:
    """Delete `staged` and raise `BlockingIOError` if another writer has an unexpired file that ends in `suffix`."""
    directory, _, staged_name = staged.rpartition("/")
    modified = {entry.name: entry.modified for entry in filesystem.list_directory(directory)}
    if staged_name not in modified:
        raise FileNotFoundError(f"{staged} has been deleted")
    # Both times are the server's, so the client's clock does not matter.
    expired_before = modified.pop(staged_name) - EXPIRY_SECONDS
    if any(name.endswith(suffix) and time > expired_before for name, time in modified.items()):
        filesystem.delete(staged)
        raise BlockingIOError("another run is committing")


def _get_marker_path(staged: str, kind: str) -> str:
    return f"{staged.removesuffix('.staged')}.{kind}"
