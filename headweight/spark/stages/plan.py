"""What a refresh decides before it reads its input: the settings, the models, and the tables to compute in full."""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from headweight.auditing.decision_log import COPY_NAME, encode_decisions
from headweight.base.errors import HeadweightError
from headweight.base.resolver import SettingsRequest, resolve_settings
from headweight.base.settings import Settings
from headweight.spark.stages.repair import BaseVersion
from headweight.spark.table_selection import OPTIONAL_TABLES, select_tables
from headweight.store import DataFile, Run, Store
from headweight.store.integrity import DamagedFileError
from headweight.store.manifest import SETTING_TABLE_PREFIX
from headweight.store.stored_settings import (
    DECISIONS_TABLE,
    build_manifest_settings,
    describe_changes,
    load_stored_settings,
    select_stored_values,
    store_decisions,
    store_setting_files,
)
from headweight.tables import SCORED_TABLES, Models, load_models
from headweight.text.lexicon import Lexicon, load_lexicon

DEFAULT_KEEP_VERSIONS = 3


class RefreshPlan(NamedTuple):
    """The constants of one refresh."""

    settings: Settings
    lexicon: Lexicon
    models: Models
    started: int
    """In microseconds since the epoch. It is the time of a deletion that gives none."""
    rescore: bool
    """Whether every article is counted and scored again, on request or to repair damage."""
    omitted_tables: frozenset[str]
    """The tables that the setting `spark.tables` leaves out of the version."""
    scored_tables: tuple[str, ...]
    """The tables that need `Ds`."""
    rebuilt_tables: frozenset[str]
    """The tables that are computed for every article: all under `rescore`, else those that the base version lacks."""
    manifest_settings: dict[str, Any]
    setting_files: dict[str, list[DataFile]]
    """The store's copies of the files that the settings name, as tables of the manifest."""
    setting_changes: dict[str, str]
    """A description of each stored setting that differs from the base version's."""
    has_new_decisions: bool
    """Whether the desk's decisions or the house files differ from those that the stored rows reflect."""


def plan_refresh(
    store: Store,
    run: Run,
    base: BaseVersion,
    requested: SettingsRequest,
    flags: Mapping[str, bool | str | None],
    *,
    decisions: str | None = None,
    rescore: bool,
    reset_settings: bool,
    has_changes: bool,
) -> RefreshPlan:
    """Resolve the `requested` settings and `flags` (keys of `[refresh]`) against the store's, and load the models.

    `has_changes` says whether the run has input or deletions. `decisions` is the path of the desk's file.

    Raises:
        HeadweightError: The settings do not suit the store, or it has damage that this run cannot repair.
    """
    stored = load_stored_settings(store, run.base, unchecked=base.damaged) if run.base else Settings()
    settings = resolve_settings(requested, stored, reset=reset_settings, is_refresh=True)
    keep_versions = settings.spark.keep_versions or DEFAULT_KEEP_VERSIONS
    settings = settings.replace(refresh=flags, server={"decisions": decisions}, spark={"keep_versions": keep_versions})
    if set(settings.input.keep) <= set(stored.input.keep):  # Not every source has every column that a store keeps.
        settings = settings.replace(input={"require_kept": False})
    selected_tables = select_tables(settings.spark.tables)
    base.require_repairable(rescore, has_changes or settings.refresh.drop_lost)
    _require_intact_setting_files(store, base, settings, stored)
    lexicon = load_lexicon(settings.text)
    if run.base:
        run.base.require_tokenizer(lexicon.signature)
    models = _load_models(settings, stored)
    setting_files = store_setting_files(run, settings, base.files)
    manifest_settings = build_manifest_settings(settings, stored, run.base)
    setting_changes = describe_changes(run.base, manifest_settings, setting_files) if run.base else {}
    if (applied := models.headlines.decisions).events:
        setting_files[DECISIONS_TABLE] = store_decisions(run, COPY_NAME, encode_decisions(applied), base.files)
    has_new_decisions = setting_files.get(DECISIONS_TABLE) != base.files.get(DECISIONS_TABLE)
    rescore = rescore or bool(base.damage)
    scored_tables = tuple(name for name in selected_tables if name in (*SCORED_TABLES, "stories"))
    return RefreshPlan(
        settings,
        lexicon,
        models,
        time.time_ns() // 1000,
        rescore,
        frozenset(OPTIONAL_TABLES).difference(selected_tables),
        scored_tables,
        frozenset(name for name in scored_tables if rescore or name not in base.files),
        manifest_settings,
        setting_files,
        setting_changes,
        has_new_decisions or "headlines.house" in setting_changes,
    )


def _load_models(settings: Settings, stored: Settings) -> Models:
    try:
        return load_models(settings)
    except HeadweightError as error:
        if not settings.model or settings.model != stored.model:
            raise
        raise HeadweightError(f"{error}. It is the store's: give another with --model, or --reset-settings") from error


def _require_intact_setting_files(store: Store, base: BaseVersion, settings: Settings, stored: Settings) -> None:
    """Raise `DamagedFileError` if `settings` use a damaged copy of a model, dictionary or house file in the store."""
    values = select_stored_values(settings.to_dict())
    for key, path in select_stored_values(stored.to_dict()).items():
        damage = [damage for damage in base.damage if damage.table == SETTING_TABLE_PREFIX + key]
        if path and values[key] == path and damage:
            raise DamagedFileError(store.root, damage)
