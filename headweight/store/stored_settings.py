"""The settings that a store carries from run to run, and its copies of the files that they name."""

import atexit
import shutil
import tempfile
import zlib
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from headweight.base.errors import HeadweightError
from headweight.base.settings import Settings
from headweight.store.manifest import SETTING_TABLE_PREFIX, DataFile, Manifest
from headweight.store.paths import is_local
from headweight.store.reader import StoreReader
from headweight.store.run import Run

_STORED_PREFIXES = (
    "model",
    "text.",
    "neighbors.",
    "summary.",
    "headlines.",
    "input.keep",
    "spark.keep_versions",
    "spark.tables",
)
_MATCH_ONLY_KEYS = ("headlines.top", "headlines.one_to_one")
_FILE_KEYS = ("model", "text.user_dictionary", "headlines.house")
_DECISIONS_KEY = "server.decisions"
DECISIONS_TABLE = SETTING_TABLE_PREFIX + _DECISIONS_KEY
DESK_DECISIONS_PATH = "desk/decisions.db"


def select_stored_values(settings: dict[str, Any]) -> dict[str, Any]:
    """Return the JSON value of every setting that a store keeps, by dotted key. A missing one has its default."""
    defaults, given = (
        _flatten_settings(msgspec.json.decode(msgspec.json.encode(each))) for each in (Settings(), settings)
    )
    return {
        key: given.get(key, default)
        for key, default in defaults.items()
        if key.startswith(_STORED_PREFIXES) and key not in _MATCH_ONLY_KEYS
    }


def replace_values(settings: Settings, values: dict[str, Any]) -> Settings:
    """Return `settings` with `values`, whose keys are dotted, as in `summary.lines`."""
    changes: dict[str, Any] = {}
    for key, value in values.items():
        section, _, name = key.partition(".")
        changes[section] = changes.get(section, {}) | {name: value} if name else value
    return settings.replace(**changes)


def load_stored_settings(store: StoreReader, manifest: Manifest, unchecked: Collection[str] = ()) -> Settings:
    """Return the settings of a version, with the paths of the store's copies of the files that they name.

    Copies in a remote store are downloaded. Those of the `unchecked` tables, known to be damaged, are not read.
    `server.decisions` is the desk's own file if the store has one, and else the copy that the last run applied.
    """
    values = select_stored_values(manifest.settings)
    for key in (*_FILE_KEYS, _DECISIONS_KEY):
        if files := manifest.get_files(table := SETTING_TABLE_PREFIX + key):
            directory = _get_local_directory(store, files[0])
            for file in files if table not in unchecked else []:
                data = store.read_verified_bytes(manifest, table, file)
                if not is_local(store.root):
                    (directory / Path(file.path).name).write_bytes(data)
            paths = [str(directory / Path(file.path).name) for file in files]
            values[key] = {"model": str(directory), "headlines.house": paths}.get(key, paths[0])
    if is_local(store.root) and Path(store.root, DESK_DECISIONS_PATH).is_file():
        values[_DECISIONS_KEY] = str(Path(store.root, DESK_DECISIONS_PATH))
    return replace_values(Settings(), values)


def store_decisions(run: Run, name: str, content: bytes, intact: dict[str, list[DataFile]]) -> list[DataFile]:
    """Return the files of `DECISIONS_TABLE`: the copy in `intact` if it has this `content`, or else a new one."""
    files = intact.get(DECISIONS_TABLE, [])
    is_current = [file.crc32 for file in files] == [zlib.crc32(content)]
    return files if is_current else [run.write(f"{DECISIONS_TABLE}/{name}", content)]


def store_setting_files(run: Run, settings: Settings, intact: dict[str, list[DataFile]]) -> dict[str, list[DataFile]]:
    """Copy the files that `settings` names into the store, unless `intact` has equal ones. Return their tables."""
    tables = {}
    values = select_stored_values(settings.to_dict())
    for key in filter(values.get, _FILE_KEYS):
        table = SETTING_TABLE_PREFIX + key
        try:
            contents = {name: path.read_bytes() for name, path in _list_setting_files(key, values[key]).items()}
        except OSError as error:
            raise HeadweightError(f"cannot read the setting {key}, {error.filename}: {error.strerror}") from error
        tables[table] = intact.get(table, [])
        if [file.crc32 for file in tables[table]] != [*map(zlib.crc32, contents.values())]:
            tables[table] = [run.write(f"{table}/{name.lstrip('.')}", data) for name, data in contents.items()]
    return tables


def _list_setting_files(key: str, value: Any) -> dict[str, Path]:
    """Return the files that the setting `key` refers to, by the name of their copy in the store."""
    if key == "headlines.house":
        return {f"house-{index}.toml": Path(path) for index, path in enumerate(value)}
    return {path.name: path for path in (sorted(Path(value).glob("[!.]*.json")) if key == "model" else [Path(value)])}


def build_manifest_settings(settings: Settings, inherited: Settings, base: Manifest | None) -> dict[str, Any]:
    """Return `settings` as a manifest records them: without secrets, and with the user's paths, not the copies'."""
    now = select_stored_values(settings.to_dict())
    copies = select_stored_values(inherited.to_dict())
    given = select_stored_values(base.settings if base else {})
    paths = {key: given[key] for key in _FILE_KEYS if now[key] and now[key] == copies[key]}
    return replace_values(settings, paths).redact_secrets().to_dict()


def describe_changes(base: Manifest, settings: dict[str, Any], files: dict[str, list[DataFile]]) -> dict[str, str]:
    """Return "OLD to NEW" for each key whose value differs from `base`. Files are compared by content."""
    before = select_stored_values(base.settings)
    found = {}
    for key, value in select_stored_values(settings).items():
        old, new = (
            [file.crc32 for file in tables.get(SETTING_TABLE_PREFIX + key, [])] for tables in (base.tables, files)
        )
        if old != new if old and new else before[key] != value:
            found[key] = (
                f"{_format_value(before[key])} to {'its new content' if before[key] == value else _format_value(value)}"
            )
    return found


def _format_value(value: Any) -> str:
    return "the default" if value in (None, []) else msgspec.json.encode(value).decode()


def _flatten_settings(settings: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for section, values in settings.items():
        flat |= (
            {f"{section}.{name}": value for name, value in values.items()}
            if isinstance(values, dict)
            else {section: values}
        )
    return flat


def _get_local_directory(store: StoreReader, file: DataFile) -> Path:
    directory = f"{store.root}/{file.path}".rpartition("/")[0]
    return Path(directory) if is_local(directory) else _make_temporary_directory(directory)


@cache
def _make_temporary_directory(remote_directory: str) -> Path:
    directory = tempfile.mkdtemp(prefix="headweight-")
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return Path(directory)
