"""The typed, validated settings. `conf/defaults.toml` documents each key."""

import os
import re
import tomllib
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import msgspec
from msgspec import Meta, field

from headweight.base.errors import HeadweightError
from headweight.base.uris import strip_token

Weighting = Literal["tfidf", "tf-ratio", "smart", "hgs"]
View = Literal["plain", "common", "distinct", "mixed"]
SummaryMethod = Literal["fitted", "tfidf", "tf-ratio", "smart", "hgs"]
MatchMethod = Literal["fitted", "expected-length", "expected-length-vocab", "tfidf"]
Retrieval = Literal["body", "headline"]
Field = Literal["id", "headline", "subheadline", "body", "published", "updated", "status"]
Language = Literal["ja", "en"]
Share = Annotated[float, Meta(ge=0, le=1)]
Positive = Annotated[int, Meta(ge=1, le=2**31 - 1)]
ENTAILMENT_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A group of settings in which an unknown key is an error."""


class InputSettings(Section, frozen=True):
    encoding: str | None = None
    columns: dict[Field, str] = field(default_factory=dict)
    keep: tuple[str, ...] = ()
    require_kept: bool = True
    max_reject_share: Share = 0.1
    include_unpublished: bool = False


class TextSettings(Section, frozen=True):
    user_dictionary: str | None = None
    stop_words: tuple[str, ...] = ()


class NeighborSettings(Section, frozen=True):
    size: Annotated[int, Meta(ge=1, le=10_000)] | None = None
    retrieval: Retrieval = "body"
    window_days: Annotated[int, Meta(ge=0, le=100_000)] | None = None
    earlier_only: bool = False

    @property
    def neighbor_count(self) -> int:
        """The size of Ds without the article itself."""
        return (self.size or (30 if self.retrieval == "body" else 300)) - 1


class SummarySettings(Section, frozen=True):
    method: SummaryMethod | None = None
    view: View | None = None
    ratio: Annotated[float, Meta(gt=0, le=1)] | None = None
    sentences: Positive | None = None
    lines: Annotated[int, Meta(ge=1, le=20)] | None = None
    chars: Positive | None = None
    line_chars: Positive | None = None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.ratio, self.sentences, self.lines))) > 1 or (self.ratio and self.chars):
            raise ValueError("give only one of ratio, sentences and lines; chars goes alone or with the last two")
        if self.line_chars and not self.lines:
            raise ValueError(f"line_chars = {self.line_chars} requires lines")
        if self.method == "fitted" and self.view:
            raise ValueError("a view needs one of the methods tfidf, tf-ratio, smart and hgs")

    @property
    def fitted(self) -> bool:
        return self.method == "fitted" or not (self.method or self.view)

    @property
    def theme_weight(self) -> tuple[Weighting, View]:
        """The published weighting and view. The defaults are the paper's best: HGS on the common view."""
        return "hgs" if self.method is None or self.method == "fitted" else self.method, self.view or "common"


class HeadlineSettings(Section, frozen=True):
    method: MatchMethod = "fitted"
    top: Annotated[int, Meta(ge=1, le=1_000_000)] = 1
    one_to_one: bool = False
    flag_below: Share | None = None
    flag_above: Share | None = None
    house: tuple[str, ...] = ()
    deep: bool | None = None
    deep_model: str | None = None

    def __post_init__(self) -> None:
        if self.flag_below is not None and self.flag_above is not None:
            raise ValueError("give only one of flag_below and flag_above")
        if self.one_to_one and self.top > 1:
            raise ValueError("one_to_one gives each article one headline, so it cannot go with a top above 1")

    @property
    def entailment_model(self) -> str | None:
        """The entailment model's name or directory, or `None`. `deep_model` implies `deep` unless that is false."""
        if self.deep is None:
            return self.deep_model
        return (self.deep_model or ENTAILMENT_MODEL) if self.deep else None


class LlmSettings(Section, frozen=True):
    url: str | None = None
    model: str | None = None
    share: Share = 0.2
    concurrency: Annotated[int, Meta(ge=1, le=512)] = 8
    timeout_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 120
    max_retries: Annotated[int, Meta(ge=0, le=100)] = 5
    max_tokens: Positive = 2048
    dry_run: bool = False

    def __post_init__(self) -> None:
        # The URL is logged and recorded in manifests, so it must not hold a credential. The message omits it.
        if self.url and not re.fullmatch(
            r"https?://(?:[\w.-]+|\[[\da-fA-F:.]+\])(?::\d{1,5})?(?:/[^\s?#]*)?", self.url
        ):
            raise ValueError(
                "url must be like http://127.0.0.1:8080/v1, with no password or query; "
                "the key goes in HEADWEIGHT_LLM_API_KEY"
            )
        if self.dry_run and not self.url:
            raise ValueError("dry_run estimates the requests to a language model, so it needs a url (--llm)")


class SuggestionSettings(Section, frozen=True):
    top: Annotated[int, Meta(ge=1, le=10)] = 3
    chars: Annotated[int, Meta(ge=8, le=200)] = 30


class ReportSettings(Section, frozen=True):
    lang: Language = "ja"
    top: Annotated[int, Meta(ge=1, le=20_000)] = 20_000
    desk_url: Annotated[str, Meta(pattern="^https?://")] | None = None


class ServerSettings(Section, frozen=True):
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65_535)] = 8765
    allow_hosts: tuple[str, ...] = ()
    token_file: str | None = None
    decisions: str | None = None
    path_prefix: str = ""


class EvaluationSettings(Section, frozen=True):
    compare: tuple[str, ...] = ()


class FittingSettings(Section, frozen=True):
    review_budget: Annotated[float, Meta(gt=0, le=0.5)] = 0.02


class SparkSettings(Section, frozen=True):
    master: str | None = None
    task_memory_mb: Annotated[float, Meta(gt=0, le=1e6)] = 1536
    keep_versions: Positive | None = None
    tables: tuple[str, ...] | None = None
    conf: dict[str, str | int | float | bool] = field(default_factory=dict)


class RefreshSettings(Section, frozen=True):
    restore: bool = False
    allow_empty: bool = False
    allow_no_headlines: bool = False
    allow_no_ids: bool = False
    drop_lost: bool = False
    webhook: str | None = None
    clear_rejects: bool = False


class Settings(Section, frozen=True, dict=True):
    """All settings, with an attribute for each section of the TOML file. Immutable: change them with `replace`."""

    model: str | None = None
    workers: Annotated[int, Meta(ge=1, le=1024)] | None = None
    input: InputSettings = field(default_factory=InputSettings)
    text: TextSettings = field(default_factory=TextSettings)
    neighbors: NeighborSettings = field(default_factory=NeighborSettings)
    summary: SummarySettings = field(default_factory=SummarySettings)
    headlines: HeadlineSettings = field(default_factory=HeadlineSettings)
    llm: LlmSettings = field(default_factory=LlmSettings)
    suggestions: SuggestionSettings = field(default_factory=SuggestionSettings)
    report: ReportSettings = field(default_factory=ReportSettings)
    server: ServerSettings = field(default_factory=ServerSettings)
    evaluation: EvaluationSettings = field(default_factory=EvaluationSettings)
    fitting: FittingSettings = field(default_factory=FittingSettings)
    spark: SparkSettings = field(default_factory=SparkSettings)
    refresh: RefreshSettings = field(default_factory=RefreshSettings)

    def to_dict(self) -> dict[str, Any]:
        """Return the settings as nested dicts of built-in types."""
        return dict(msgspec.to_builtins(self))

    def redact_secrets(self) -> "Settings":
        """Return a copy that is safe to persist: without `spark.conf`, the Spark Connect token and the webhook."""
        spark: dict[str, Any] = {"conf": {}, "master": self.spark.master and strip_token(self.spark.master)}
        return self.replace(spark=spark, refresh={"webhook": self.refresh.webhook and ""})

    def replace(self, **changes: Any) -> "Settings":
        """Return a copy with `changes` applied. Keys that conflict with a changed key are cleared.

        Args:
            **changes: A value for a top-level key, or a dict of changed keys for a section. `None` changes nothing.

        Raises:
            HeadweightError: A key is unknown, or a value is invalid.
        """
        merged = self.to_dict()
        for name, change in changes.items():
            if isinstance(change, Mapping) and isinstance(merged.get(name), dict):
                assigned = {key: value for key, value in change.items() if value is not None}
                merged[name] |= _find_conflicting_keys(name, assigned, merged[name]) | assigned
            elif change is not None:
                merged[name] = change
        result = _validate_settings(merged, "settings")
        vars(result)["_assignments"] = (*self.list_assignments(), deepcopy(changes))
        return result

    def list_assignments(self) -> tuple[dict[str, Any], ...]:
        """Return the arguments of the `replace` calls that lead from the defaults to these settings.

        They tell a key that was set to its default value from one that was left unset.
        """
        if "_assignments" in vars(self):
            return cast("tuple[dict[str, Any], ...]", vars(self)["_assignments"])
        defaults = Settings().to_dict()
        changes = {name: value for name, value in self.to_dict().items() if value != defaults[name]}
        for name, section in changes.items():
            if isinstance(section, dict):
                changes[name] = {key: value for key, value in section.items() if value != defaults[name][key]}
        return (changes,)


_FLAG_RULES = ("flag_below", "flag_above")
SUMMARY_LENGTHS = ("ratio", "sentences", "lines", "chars", "line_chars")


def load_settings(path: str | Path, base: Settings | None = None) -> Settings:
    """Read a TOML settings file.

    Args:
        path: The file. Relative paths in it are resolved against its directory.
        base: The settings that it overrides. By default, the defaults.

    Raises:
        HeadweightError: The file is unreadable, or has an unknown key or an invalid value.
    """
    try:
        values = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise HeadweightError(f"cannot read the settings in {path} (UTF-8 TOML): {error}") from error
    settings = _validate_settings(values, str(path))

    def resolve_path(name: str | None) -> str | None:
        return name and str(Path(path).absolute().parent / Path(name).expanduser())

    return (
        (base or Settings())
        .replace(**values)
        .replace(
            model=resolve_path(settings.model),
            text={"user_dictionary": resolve_path(settings.text.user_dictionary)},
            headlines={
                "house": [resolve_path(name) for name in settings.headlines.house] or None,
                "deep": settings.headlines.deep,
                "deep_model": resolve_model_location(settings.headlines.deep_model, Path(path).parent),
            },
            server={
                "token_file": resolve_path(settings.server.token_file),
                "decisions": resolve_path(settings.server.decisions),
            },
        )
    )


def resolve_model_location(model: str | os.PathLike[str] | None, base_directory: Path | None = None) -> str | None:
    """Return the absolute path if `model` is a directory, relative to `base_directory`; else the Hugging Face name."""
    if not model:
        return None
    directory = (base_directory or Path()).absolute() / Path(model).expanduser()
    is_name = isinstance(model, str) and not model.startswith((".", "~")) and not directory.is_dir()
    return str(model if is_name else directory)


def _find_conflicting_keys(section: str, assigned: Mapping[str, Any], current: Mapping[str, Any]) -> dict[str, Any]:
    """Return the reset values of the keys in `section` that would contradict or take precedence over `assigned`."""
    cleared: dict[str, Any] = {}
    if section == "summary":
        if assigned.keys() & SUMMARY_LENGTHS:
            cleared |= dict.fromkeys(SUMMARY_LENGTHS)
        if assigned.get("method") == "fitted":
            cleared["view"] = None
        if "view" in assigned and current["method"] == "fitted":
            cleared["method"] = None
    if section == "headlines":
        if assigned.keys() & _FLAG_RULES:
            cleared |= dict.fromkeys(_FLAG_RULES)
        if "deep_model" in assigned:
            cleared["deep"] = None
        if assigned.get("one_to_one"):
            cleared["top"] = 1
        if assigned.get("top", 1) != 1:
            cleared["one_to_one"] = False
    if section == "spark" and "master" in assigned:
        cleared["conf"] = {key: value for key, value in current["conf"].items() if key != "spark.master"}
    return cleared


def _validate_settings(values: Mapping[str, Any], source: str) -> Settings:
    headlines = values.get("headlines")
    if isinstance(headlines, dict) and isinstance(house := headlines.get("house"), str | os.PathLike):
        values = {**values, "headlines": headlines | {"house": [os.fspath(house)]}}
    try:
        return msgspec.convert(values, Settings)
    except msgspec.ValidationError as error:
        raise HeadweightError(f"{source}: {str(error).replace('`$.', '`')}") from error
