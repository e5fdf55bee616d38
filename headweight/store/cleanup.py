"""Removes old versions, and then the files that no version or running job references."""

import logging
from pathlib import PurePosixPath

from headweight.store.layout import DATA, Layout, get_target_version
from headweight.store.leases import revoke_expired_leases
from headweight.store.manifest import DamagedManifestError

log = logging.getLogger(__name__)


def remove_versions(layout: Layout, keep: int) -> list[int]:
    """Remove the manifests before the last `keep`, except those that a running job needs. Return their numbers."""
    # Versions are listed before leases: a run that is missed here starts from the newest listed version or a later one.
    candidates = layout.list_versions()[:-keep]
    live_runs = revoke_expired_leases(layout)
    if _has_running_rollback(live_runs):
        return []
    # A job reads its base. The version after it must stay too, or the job could publish that number a second time.
    pinned = {get_target_version(run_id) - offset for run_id in live_runs for offset in (0, 1)}
    removed = [version for version in candidates if version not in pinned]
    for version in removed:
        layout.filesystem.delete(layout.get_manifest_path(version))
    return removed


def remove_unused_files(layout: Layout) -> None:
    """Remove every file that lies in the directory of a finished or crashed run and that no manifest references."""
    while True:
        # Directories are listed before leases, and leases before the last listing of versions. A run with a directory
        # and no lease has then either published a version that is seen here, or never will.
        run_ids = layout.list_run_ids()
        versions = layout.list_versions()
        live_runs = revoke_expired_leases(layout)
        try:
            paths = {PurePosixPath(path) for version in versions for path in layout.read_manifest(version).file_paths}
        except FileNotFoundError:
            if layout.list_versions() == versions:
                raise
        except DamagedManifestError as error:
            log.warning("no files are cleaned up while a damaged version is kept: %s", error)
            return
        else:
            if layout.list_versions() == versions:
                break
    if _has_running_rollback(live_runs):
        return
    checksum_paths = {path.with_name(f".{path.name}.crc") for path in paths}  # Hadoop writes these on local disks.
    parents = {parent for path in paths for parent in path.parents}
    for run_id in sorted(run_ids - live_runs.keys()):
        _prune_tree(layout, PurePosixPath(DATA, run_id), paths | checksum_paths, parents)


def _has_running_rollback(live_runs: dict[str, set[str]]) -> bool:
    """Return whether a rollback is running. It may publish the files of any version, even of one just removed."""
    return any("rollback" in kinds for kinds in live_runs.values())


def _prune_tree(layout: Layout, path: PurePosixPath, kept: set[PurePosixPath], parents: set[PurePosixPath]) -> None:
    """Delete everything at or below `path` except the `kept` files, whose ancestors are `parents`."""
    if path in parents:
        for entry in layout.filesystem.list_directory(layout.resolve_path(str(path))):
            _prune_tree(layout, path / entry.name, kept, parents)
    elif path not in kept:
        layout.filesystem.delete(layout.resolve_path(str(path)))
