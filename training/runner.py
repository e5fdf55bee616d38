"""Run steps, each in a process of its own, and skip those that are up to date."""

import hashlib
import multiprocessing
import pkgutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click

from training.graph import Step
from training.workspace import Workspace


def run_steps(steps: list[Step], workspace: Workspace, *, resume: bool) -> list[str]:
    """Run `steps` in order, and return the figures that fell outside their published intervals.

    With `resume`, a step is skipped if it finished with the same sources and seed, after the steps that it needs.
    """
    fingerprint = f"{hash_sources(workspace.root)} {workspace.seed}"
    stamp_directory = workspace.work_directory / "finished"
    stamp_directory.mkdir(parents=True, exist_ok=True)
    deviations = []
    for step in steps:
        stamp = stamp_directory / step.name
        if resume and _is_up_to_date(stamp, fingerprint, step.needs):
            click.echo(f"{step.name}: up to date", err=True)
            continue
        click.echo(f"{step.name}: {step.description}", err=True)
        stamp.unlink(missing_ok=True)
        # A process caches the shipped models, so each step gets a new one, which loads what earlier steps wrote.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            deviations += pool.submit(_call_step, step, workspace).result()
        stamp.write_text(fingerprint)
    return deviations


def hash_sources(root: Path) -> str:
    """Return a SHA-256 over the code, the word lists and the labels in the repository at `root`."""
    patterns = ("headweight/**/*.py", "headweight/**/*.txt", "training/**/*.py", "training/labels/*/*.gz")
    digest = hashlib.sha256()
    for path in sorted(path for pattern in patterns for path in root.glob(pattern)):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _is_up_to_date(stamp: Path, fingerprint: str, needs: tuple[str, ...]) -> bool:
    if not stamp.exists() or stamp.read_text() != fingerprint:
        return False
    dependencies = filter(Path.exists, map(stamp.with_name, needs))
    return all(dependency.stat().st_mtime_ns <= stamp.stat().st_mtime_ns for dependency in dependencies)


def _call_step(step: Step, workspace: Workspace) -> list[str]:
    pkgutil.resolve_name(step.function)(workspace)
    return workspace.deviations
