"""Fitted models as JSON files, with metadata that is checked on load.

Each package ships its own model. `headweight fit` writes a directory of files with the same names.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec

from headweight import __version__
from headweight.base.errors import HeadweightError

FeatureNames = Mapping[str, Iterable[str]]  # by the part of the model that uses them


class Model(msgspec.Struct, frozen=True):
    """The base class of fitted models. Its two methods let `load_model` compare a file with the code."""

    @classmethod
    def list_available_features(cls) -> FeatureNames:
        """Return the names of the features that this release computes for the model."""
        raise NotImplementedError

    def list_used_features(self) -> FeatureNames:
        """Return the names of the features that this model has a coefficient for."""
        raise NotImplementedError


class ModelMetadata(msgspec.Struct, frozen=True):
    """How a model was fitted. It is the member `metadata` of the model's file."""

    features: dict[str, list[str]]  # all that were available, including those whose coefficient came out as 0
    data_hashes: dict[str, str]  # SHA-256, by corpus or label set
    seed: int
    commit: str | None  # None outside a clone of the repository
    version: str


M = TypeVar("M", bound=Model)


def load_model(model_type: type[M], shipped_path: Path, model_directory: str | None) -> M:
    """Return the model with the file name of `shipped_path` from `model_directory`, or else the shipped one.

    Raises:
        HeadweightError: The file is unreadable, or has a coefficient for a feature that this release does not compute.
            A shipped model must also have been fitted with exactly this release's features. A user's model need not:
            it gives no weight to a newer feature, and it has no metadata if release 0.1.0 wrote it.
    """
    if model_directory:
        return _read_model(model_type, Path(model_directory, shipped_path.name), is_shipped=False)
    return cast("M", _read_shipped_model(model_type, shipped_path, is_shipped=True))


def save_model(
    model: Model, path: Path, *, data_hashes: Mapping[str, str], seed: int, commit: str | None = None
) -> None:
    """Write `model` and its metadata to `path`, creating the directory if necessary."""
    features = {part: sorted(names) for part, names in model.list_available_features().items()}
    metadata = ModelMetadata(features, dict(data_hashes), seed, commit, __version__)
    content = msgspec.json.encode(msgspec.to_builtins(model) | {"metadata": metadata})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(msgspec.json.format(content, indent=1) + b"\n")


def _read_model(model_type: type[M], path: Path, *, is_shipped: bool) -> M:
    try:
        fields = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
        metadata = msgspec.convert(fields.pop("metadata", None), ModelMetadata | None)
        model = msgspec.convert(fields, model_type)
        _check_features(model, metadata, is_shipped=is_shipped)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        command = "make models" if is_shipped else "headweight fit"
        raise HeadweightError(f"cannot read the model {path}: {error}; refit it with `{command}`") from error
    return model


_read_shipped_model = cache(_read_model)


def _check_features(model: Model, metadata: ModelMetadata | None, *, is_shipped: bool) -> None:
    available = _qualify_names(model.list_available_features())
    used = _qualify_names(model.list_used_features())
    problems = {"it has a coefficient for the unknown feature": used - available}
    if metadata:
        fitted = _qualify_names(metadata.features)
        problems["its metadata lacks the feature"] = used - fitted
        if is_shipped:
            problems |= {"it was fitted without the feature": available - fitted}
            problems |= {"it was fitted with the removed feature": fitted - available}
    elif is_shipped:
        raise ValueError("it has no metadata")
    for problem, names in problems.items():
        if names:
            part, name = min(names)
            raise ValueError(f"{problem} {name!r} of {part!r}")


def _qualify_names(features: FeatureNames) -> set[tuple[str, str]]:
    return {(part, name) for part, names in features.items() for name in names}
