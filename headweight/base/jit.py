"""Declares numba kernels. numba is imported on first use; kernels release the GIL, and are precompiled or cached."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial, wraps
from importlib import import_module
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

from headweight.base.arrays import Array
from headweight.base.fingerprint import compute_fingerprint
from headweight.base.precompiled import load_machine_code

P = ParamSpec("P")
R = TypeVar("R")
_unregistered: list[Callable[..., Any]] = []
KERNELS: dict[str, Callable[[], Any]] = {}  # by qualified name: a function that returns numba's dispatcher
_lock = threading.RLock()
_per_thread = threading.local()


@dataclass(frozen=True, slots=True)
class _Writable:
    array: Array


def register_jit_helper(function: Callable[P, R]) -> Callable[P, R]:
    """Decorator: make `function` callable from kernels. It stays an ordinary Python function."""
    _unregistered.append(function)
    return function


def compile_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Decorator: compile `function` on its first call. Array arguments are read-only, except `get_scratch_array`'s."""

    get_dispatcher = KERNELS[f"{function.__module__}.{function.__name__}"] = cache(
        partial(_create_dispatcher, function)
    )

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return get_dispatcher()(*map(_make_read_only, arguments))

    return cast("Callable[P, R]", call)


def _create_dispatcher(function: Callable[..., Any]) -> Any:
    """Return numba's dispatcher for `function`, with any precompiled machine code loaded."""
    with _lock:
        numba = _import_numba()
        while _unregistered:
            numba.extending.register_jitable(error_model="numpy")(_unregistered.pop())
    # numba names its cache files after the function, and watches only the file that holds it.
    function.__qualname__ = f"{function.__name__}_{compute_fingerprint(function)}"
    with _enable_jit():
        dispatcher = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # No directory is writable, as in some executor containers.
        dispatcher.enable_caching()
    dispatcher.compile = _enable_jit()(dispatcher.compile)
    load_machine_code(dispatcher)
    return dispatcher


@contextmanager
def _enable_jit() -> Iterator[None]:
    """Override `NUMBA_DISABLE_JIT` for our kernels only: interpreted, their 32-bit integers would overflow silently."""
    from numba.core import config
    from numba.core.compiler_lock import global_compiler_lock

    with global_compiler_lock:
        config.reload_config()
        previous, config.DISABLE_JIT = config.DISABLE_JIT, False
        try:
            yield
        finally:
            config.DISABLE_JIT = previous


def get_scratch_array(size: int, dtype: type[np.number[Any]]) -> Array:
    """Return a writable, thread-local array of `size` zeros for one kernel call, which must reset it to zeros.

    `size` is the corpus's term or article count, so allocating the array would cost more than a single query.
    """
    arrays_by_dtype = vars(_per_thread)
    if len(arrays_by_dtype.get(dtype.__name__, ())) <= size:
        arrays_by_dtype[dtype.__name__] = np.zeros(size + 1, dtype)
    return cast("Array", _Writable(arrays_by_dtype[dtype.__name__][:size]))


def load_numba() -> None:
    """Import and initialize numba. This is slow, so call it where the process would otherwise be idle."""
    _initialize_runtime()


def load_kernels() -> None:
    """Import numba, and load the machine code of every kernel whose module has been imported."""
    for dispatcher in list(KERNELS.values()):
        dispatcher()


@compile_kernel
def _initialize_runtime() -> None:
    """Do nothing. The first call of any kernel makes numba finish its initialization."""


@cache
def _import_numba() -> Any:
    numba = import_module("numba")
    instruction = numba.extending.intrinsic(_define_prefetch_intrinsic)
    numba.extending.overload(prefetch)(lambda array, index: lambda array, index: instruction(array, index))
    return numba


def prefetch(array: Array, index: int) -> None:
    """In a kernel, hint the processor to load `array[index]` into its cache."""


def _define_prefetch_intrinsic(typing_context: Any, array: Any, index: Any) -> Any:
    """Return the signature and code generator of `prefetch`, for which numba has no public function."""
    from llvmlite import ir
    from numba.core import cgutils, types

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        for_reading_data = map(cgutils.int32_t, (0, 3, 1))
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [address.type], function_type)
        builder.call(instruction, [address, *for_reading_data])

    return types.void(array, types.int64), emit


@register_jit_helper
def find_lower_bound(values: Array, low: int, high: int, target: int) -> int:
    """Return the first index in `[low, high)` whose sorted value is at least `target`, else `high`."""
    while low < high:
        middle = (low + high) // 2
        if values[middle] < target:
            low = middle + 1
        else:
            high = middle
    return low


def _make_read_only(argument: Any) -> Any:
    # Arrow and memory maps give read-only arrays, numpy writable ones; numba would compile each combination separately.
    if isinstance(argument, np.ndarray):
        view = np.ascontiguousarray(argument).view()
        view.setflags(write=False)
        return view
    if isinstance(argument, tuple):
        return tuple.__new__(type(argument), map(_make_read_only, argument))
    return argument.array if isinstance(argument, _Writable) else argument
