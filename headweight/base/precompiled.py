"""Saves kernels' machine code at build time and loads it at run time, so that a first run does not compile.

numba's cache cannot be shipped: it depends on source modification times, the CPU model and a writable directory.
This module stores the same records through numba's internal API, so `pyproject.toml` bounds numba's version.
"""

import pickle
import sysconfig
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from headweight.base.progress import log

MACHINE_CODE_DIRECTORY = Path(__file__).with_name("machine_code")


def get_machine_code_path(dispatcher: Any) -> Path:
    """Return the path of a kernel's machine code. Its name holds the kernel's fingerprint and the ABI tag."""
    return MACHINE_CODE_DIRECTORY / f"{dispatcher.py_func.__qualname__}.{_get_abi_tag()}.pickle"


def _get_abi_tag() -> str:
    import numba

    python = sysconfig.get_config_var("EXT_SUFFIX").lstrip(".")
    return f"{python}.numba{numba.__version__}.numpy{np.__version__.split('.')[0]}"


@cache
def _warn_about_abi_mismatch() -> None:
    """Log once if the package holds machine code, but only for another version of Python, numba or numpy."""
    tags = {path.stem.partition(".")[2] for path in MACHINE_CODE_DIRECTORY.glob("*.pickle")}
    if tags and _get_abi_tag() not in tags:
        log.warning(
            "headweight's machine code was built for %s, but this is %s: each kernel compiles on first use. "
            "To precompile them, run: python -m headweight.cli.precompile",
            min(tags),
            _get_abi_tag(),
        )


def load_machine_code(dispatcher: Any) -> None:
    """Add the kernel's precompiled signatures to `dispatcher`. Any other signature compiles on first use."""
    from numba.core.compiler import CompileResult
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.runtime import rtsys

    if not (file := get_machine_code_path(dispatcher)).exists():
        _warn_about_abi_mismatch()
        return
    with global_compiler_lock:
        rtsys.initialize(dispatcher.targetctx)
        for record in pickle.loads(file.read_bytes()):
            dispatcher.add_overload(CompileResult._rebuild(dispatcher.targetctx, *record))


def save_machine_code(dispatchers: list[Any]) -> None:
    """Write the compiled signatures of `dispatchers` to the package directory, and delete all other machine code."""
    from numba.core.serialize import dumps

    MACHINE_CODE_DIRECTORY.mkdir(exist_ok=True)
    files = {get_machine_code_path(dispatcher): dispatcher for dispatcher in dispatchers}
    for stale in set(MACHINE_CODE_DIRECTORY.iterdir()) - set(files):
        stale.unlink()
    for file, dispatcher in files.items():
        records = pickle.loads(file.read_bytes()) if file.exists() else []
        records += [_serialize_overload(compiled) for compiled in list(dispatcher.overloads.values())[len(records) :]]
        file.write_bytes(dumps(records))


def _serialize_overload(compiled: Any) -> tuple[Any, ...]:
    """Return a picklable record, without empty environments: loading those would import scipy.linalg and more."""
    *record, environments = compiled._reduce()
    return *record, tuple(environment for environment in environments if environment.consts)
