"""Steps, their dependencies, and the order in which they run.

A subpackage of `training` joins the graph by listing its steps as `STEPS` in its `steps.py`.
"""

from collections.abc import Iterable, Sequence
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from headweight.base.errors import HeadweightError

TRAINING_DIRECTORY = Path(__file__).parent


class Step(NamedTuple):
    """One function that writes a shipped model or tables of the manual."""

    name: str
    description: str
    # `module:function`, called with a `Workspace`. It is a name so that listing the steps imports no heavy library.
    function: str
    needs: tuple[str, ...] = ()  # the steps whose output it reads
    default: bool = True  # False if it runs only when it is named


def discover_steps() -> dict[str, Step]:
    """Return the steps of every subpackage by name, each after the steps that it needs.

    Raises:
        HeadweightError: A step needs a step that does not exist.
    """
    paths = sorted(TRAINING_DIRECTORY.glob("*/steps.py"))
    return sort_steps(step for path in paths for step in import_module(f"training.{path.parent.name}.steps").STEPS)


def sort_steps(steps: Iterable[Step]) -> dict[str, Step]:
    """Return `steps` by name, in topological order."""
    by_name = {step.name: step for step in steps}
    for step in by_name.values():
        if unknown := set(step.needs).difference(by_name):
            raise HeadweightError(f"step {step.name!r} needs the unknown step {min(unknown)!r}")
    order = TopologicalSorter({name: step.needs for name, step in by_name.items()}).static_order()
    return {name: by_name[name] for name in order}


def select_steps(steps: dict[str, Step], names: Sequence[str]) -> list[Step]:
    """Return the steps in `names`, or the default steps if it is empty, in the order of `steps`.

    A named step's dependencies are not added: it reads the models that are in the source tree.
    """
    if unknown := set(names).difference(steps):
        raise HeadweightError(f"there is no step {min(unknown)!r}; the steps are {', '.join(steps)}")
    return [step for step in steps.values() if (step.name in names if names else step.default)]
