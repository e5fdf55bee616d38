"""Leases, by which a run shows that it is alive, and by which a run that seems dead is prevented from committing.

A lease is a few files named `<run id>.<kind>`. Heartbeats decide only when a lease is revoked. Safety comes from the
order of steps: a run stages its manifest, checks its permit, and then publishes the staged file, whereas a revocation
deletes the permit and then the staged file. Once `revoke_lease` returns, the run has published or never will.
"""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, get_args

from headweight.store.filesystems.object_store import EXPIRY_SECONDS
from headweight.store.layout import RUN_ID, Layout

HEARTBEAT_SECONDS = 20.0

# In the order of revocation. `publish_object` writes `probe` and `exclusive`.
LeaseFileKind = Literal["permit", "staged", "probe", "exclusive", "rollback", "heartbeat"]


def get_lease_path(layout: Layout, run_id: str, kind: LeaseFileKind) -> str:
    return f"{layout.leases_directory}/{run_id}.{kind}"


def acquire_lease(layout: Layout, run_id: str) -> None:
    """Write the run's permit. Nothing writes it a second time, so a revoked run stays revoked."""
    permit = f"{_get_pid_namespace()} {os.getpid()}\n"
    layout.filesystem.write(get_lease_path(layout, run_id, "permit"), permit.encode())


def has_permit(layout: Layout, run_id: str) -> bool:
    """Return whether the run's lease has not been revoked."""
    return "permit" in _list_leases(layout).get(run_id, {})


def revoke_lease(layout: Layout, run_id: str) -> None:
    """Delete the files of the run's lease, after which it cannot publish."""
    for kind in get_args(LeaseFileKind):
        layout.filesystem.delete(get_lease_path(layout, run_id, kind))


@contextmanager
def send_heartbeats(layout: Layout, run_id: str) -> Iterator[None]:
    """Rewrite the run's heartbeat file every `HEARTBEAT_SECONDS`, in a background thread."""
    stop = threading.Event()

    def send_until_stopped() -> None:
        while not stop.wait(HEARTBEAT_SECONDS):
            with suppress(OSError):  # The next heartbeat may succeed.
                layout.filesystem.write(get_lease_path(layout, run_id, "heartbeat"), b".")

    thread = threading.Thread(target=send_until_stopped, name="headweight-heartbeat", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def revoke_expired_leases(layout: Layout) -> dict[str, set[str]]:
    """Revoke the leases of crashed runs. Return the other runs' ids, each with the kinds of its lease files."""
    live_runs = {}
    for run_id, modified in _list_leases(layout).items():
        is_expired = time.time() - max(modified.values()) > EXPIRY_SECONDS
        # A dead process's request to publish may still reach a server, so a lease with a staged file must expire.
        if is_expired or ("staged" not in modified and _has_exited(layout, run_id)):
            revoke_lease(layout, run_id)
        else:
            live_runs[run_id] = set(modified)
    return live_runs


def _list_leases(layout: Layout) -> dict[str, dict[str, float]]:
    """Return the modification time of each lease file, by run id and kind."""
    leases: dict[str, dict[str, float]] = defaultdict(dict)
    for entry in layout.filesystem.list_directory(layout.leases_directory):
        run_id, _, kind = entry.name.partition(".")
        if RUN_ID.fullmatch(run_id) and kind in get_args(LeaseFileKind):
            leases[run_id][kind] = entry.modified
    return leases


def _has_exited(layout: Layout, run_id: str) -> bool:
    """Return whether the run was a local process that has exited, so that a retry can free its disk space at once."""
    try:
        permit = layout.filesystem.read(get_lease_path(layout, run_id, "permit")).decode(errors="replace")
        namespace, _, pid = permit.rpartition(" ")
        if namespace and namespace == _get_pid_namespace() and pid.endswith("\n"):
            os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    except (FileNotFoundError, PermissionError, ValueError):
        pass
    return False


def _get_pid_namespace() -> str:
    """Return an identifier of this boot and PID namespace on Linux, and an empty string elsewhere."""
    try:
        return f"{Path('/proc/sys/kernel/random/boot_id').read_text().strip()} {Path('/proc/self/ns/pid').readlink()}"
    except OSError:
        return ""
