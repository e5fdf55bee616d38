"""The manifest of one version: which files hold each table, and how they were computed."""

from datetime import datetime
from typing import Annotated, Any

import msgspec

from headweight.base.errors import HeadweightError
from headweight.store.migrations import upgrade_settings

FORMAT = 3
# A manifest lists the store's copies of the files that a setting names as the table PREFIX + the setting's key.
SETTING_TABLE_PREFIX = "settings."


class DamagedManifestError(HeadweightError):
    """A version's manifest cannot be decoded. Other versions may be intact."""


class DataFile(msgspec.Struct, frozen=True):
    """A file of a version. `path` is relative to the store, and cannot lead out of it."""

    path: Annotated[str, msgspec.Meta(pattern=r"^data(/[^/.][^/]*)+$")]
    bytes: int
    crc32: int | None = None

    @property
    def name(self) -> str:
        """The base name. A Parquet file's contains a UUID, so only a copy of the file has the same one."""
        return self.path.rpartition("/")[2]


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """One version of a store. docs/store.md describes the fields."""

    format: int
    version: int
    run: str
    created: datetime
    headweight: str
    tokenizer: str
    settings: dict[str, Any]
    counts: dict[str, int]
    timings: dict[str, float]
    tables: dict[str, list[DataFile]]
    columns: dict[str, list[str]] = {}
    restores: int | None = None

    def __post_init__(self) -> None:
        if "articles" not in self.counts:
            raise ValueError("counts lacks `articles`")

    @property
    def file_paths(self) -> set[str]:
        """The paths of the files of all tables, relative to the store."""
        return {file.path for files in self.tables.values() for file in files}

    @property
    def keep(self) -> list[str]:
        """The input columns that this version's tables carry."""
        return list(self.settings.get("input", {}).get("keep", ()))

    def get_files(self, table: str) -> list[DataFile]:
        """Return the files of `table`, or an empty list if this version lacks the table."""
        return self.tables.get(table, [])

    def is_omitted(self, table: str) -> bool:
        """Return whether the setting `spark.tables` left `table` out of this version."""
        return table not in self.tables and self.settings.get("spark", {}).get("tables") is not None

    def require_table(self, table: str) -> None:
        """Raise `HeadweightError` if `table` is omitted, since no rows would look like a result."""
        if self.is_omitted(table):
            raise HeadweightError(f"version {self.version} has no table {table}: add it to the list of `run --tables`")

    def require_tokenizer(self, signature: str) -> None:
        """Raise `HeadweightError` if `signature` is another tokenizer's, whose term counts cannot be added."""
        if signature != self.tokenizer:
            raise HeadweightError(
                f"the store was built with the tokenizer {self.tokenizer}, but this is {signature}: "
                "use the same [text] settings, or build a new store in another directory"
            )


class _Header(msgspec.Struct):
    format: int


def encode_manifest(manifest: Manifest) -> bytes:
    """Return `manifest` as indented JSON, after checking that it can be decoded again."""
    data = msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
    msgspec.json.decode(data, type=Manifest)
    return data


def decode_manifest(data: bytes, version: int, path: str) -> Manifest:
    """Decode the manifest of `version`, of any format up to `FORMAT`. `path` is for error messages.

    Raises:
        DamagedManifestError: `data` is not a valid manifest of `version`.
        HeadweightError: The format is newer than `FORMAT`.
    """
    try:
        # The format is decoded first, since a newer one may change every other field.
        if (found := msgspec.json.decode(data, type=_Header).format) > FORMAT:
            raise HeadweightError(f"{path} has store format {found}, newer than this {FORMAT}: upgrade headweight")
        manifest = msgspec.json.decode(data, type=Manifest)
        if manifest.version != version:
            raise ValueError(f"it describes version {manifest.version}")
    except (ValueError, msgspec.DecodeError) as error:
        raise DamagedManifestError(
            f"{path} is damaged ({error}): restore it from a backup, or roll back to another version"
        ) from error
    return msgspec.structs.replace(manifest, settings=upgrade_settings(manifest.settings))
