"""Hashes everything that numba compiles into a kernel: its bytecode, and the helpers and constants that it uses."""

from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest


def compute_fingerprint(function: Any) -> str:
    """Return a hash of `function` and its dependencies that does not depend on the process or the install path."""
    return xxh3_64_hexdigest(b"\0".join(_iter_digest_parts(function, {}, set())))


def _iter_tuple_types(annotated: Any) -> Iterator[bytes]:
    """Yield the qualified name and fields of each named tuple in the annotations, since saved code imports them."""
    for annotation in annotated.__annotations__.values():
        if isinstance(annotation, type) and hasattr(annotation, "_fields"):
            yield f"{annotation.__module__}.{annotation.__name__}{annotation._fields}".encode()
            yield from _iter_tuple_types(annotation)


def _iter_digest_parts(value: Any, scope: dict[str, Any], seen: set[FunctionType]) -> Iterator[bytes]:
    if isinstance(value, FunctionType):
        if value not in seen:
            seen.add(value)
            yield from _iter_digest_parts((value.__code__, value.__defaults__), value.__globals__, seen)
            yield from _iter_tuple_types(value)
    elif isinstance(value, CodeType):
        yield value.co_code
        referenced = tuple(scope[name] for name in value.co_names if name in scope)
        yield from _iter_digest_parts((value.co_names, value.co_consts, referenced), scope, seen)
    elif isinstance(value, tuple):
        for item in value:
            yield from _iter_digest_parts(item, scope, seen)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif isinstance(value, type):
        yield f"{value.__name__}{getattr(value, '_fields', '')}{getattr(value, '_field_defaults', '')}".encode()
    elif isinstance(value, ModuleType):
        yield value.__name__.encode()
    else:
        yield repr(value).encode()
