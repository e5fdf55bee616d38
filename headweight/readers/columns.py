"""Maps the column names of the input to the fields of an article."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

from headweight.base.errors import HeadweightError
from headweight.base.settings import InputSettings

# Each field's column names in order of preference, spelled as `normalize_name` returns them.
ALIASES = {
    "id": ("id", "articleid", "記事id", "docid", "newsid", "headlineid", "記事番号"),
    "headline": ("headline", "title", "見出し", "タイトル", "見出", "記事見出し", "記事タイトル", "表題", "題名"),
    "body": (
        *("body", "text", "content", "article", "本文", "記事本文", "articlebody", "テキスト", "内容", "記事"),
        *("bodytext", "bodyhtml", "contenttext", "contenthtml", "本文html"),
    ),
    "published": (
        *("published", "publishedat", "publisheddate", "publishdate", "datepublished", "pubdate", "date", "datetime"),
        *("公開日時", "公開日", "配信日時", "配信日", "掲載日時", "掲載日", "発行日", "日時", "日付", "年月日"),
    ),
    "updated": (
        *("updated", "updatedat", "updateddate", "updatedate", "dateupdated", "lastupdated", "updatetime"),
        *("modified", "modifiedat", "modifieddate", "datemodified", "lastmodified", "lastmod", "modifiedtime"),
        *("versioncreated", "revised", "revisedat"),
        *("更新日時", "最終更新日時", "修正日時", "訂正日時", "更新日", "最終更新日", "最終更新", "修正日", "訂正日"),
    ),
    "status": ("pubstatus", "配信状態", "poststatus"),
    # These may describe the article's subject, such as a canceled festival, and not the article.
    "ambiguous_status": ("status", "ステータス"),
    "subheadline": (
        *("subheadline", "subhead", "subheading", "subtitle"),
        *("袖見出し", "そで見出し", "脇見出し", "副見出し", "サブ見出し", "サブタイトル", "副題"),
    ),
    "revision": ("revisionid", "revision", "version", "版数"),
    "url": ("url", "記事url", "articleurl", "canonicalurl", "permalink", "link", "uri", "リンク"),
}
# The fields that identify a header row. The other names also occur in tables that hold no articles.
HEADER_FIELDS = ("id", "headline", "body", "published")
_NINJS_KEYS = {"bodies", "headlines", "bodytext", "bodyhtml", "bodyxhtml", "pubstatus", "versioncreated"}
_NINJS_KEYS |= {"associations"}
_WORDPRESS_KEYS = ("date_gmt", "modified_gmt", "guid", "type", "password")
_IGNORED_IN_NAMES = re.compile(r"[\s_\-\ufeff\u200b]+")


class ColumnPath(NamedTuple):
    """A column name, and the keys or list indices that lead to a value nested in that column."""

    name: Any
    path: tuple[str, ...] = ()

    def get_value(self, row: Mapping[Any, Any]) -> Any:
        """Return the value at this path in `row`, or None if any step is missing."""
        value: Any = row.get(self.name)
        for step in self.path:
            if isinstance(value, Mapping):
                value = next((inner for key, inner in value.items() if normalize_name(str(key)) == step), None)
            elif step.isdecimal() and hasattr(value, "__len__") and not isinstance(value, str | bytes):
                value = value[int(step)] if int(step) < len(value) else None
            else:
                return None
        return value


@dataclass(frozen=True)
class ReadOptions:
    """The parameters of one read.

    Attributes:
        settings: The user's input settings.
        required: The field without which a row is rejected.
        extras: Further columns, appended to each record as JSON.
        for_store: Whether the articles will be published in a store, which must hold no drafts.
    """

    settings: InputSettings
    required: Literal["body", "headline", "id"] = "body"
    extras: tuple[str, ...] = ()
    for_store: bool = False

    @cached_property
    def keep(self) -> tuple[str, ...]:
        """The names in `settings.keep`, except the fields that every article has."""
        names = dict.fromkeys(self.settings.keep if self.required == "body" else ())
        return tuple(name for name in names if name not in (*HEADER_FIELDS, "updated"))

    @cached_property
    def accepted_names(self) -> dict[str, tuple[str, ...]]:
        """The column names of each field, best first: `ALIASES`, then `extras`, then `keep`."""
        mapped = {str(field): normalize_name(name) for field, name in self.settings.columns.items()}
        accepted = {}
        for field, aliases in ALIASES.items():
            unclaimed = tuple(alias for alias in aliases if alias not in mapped.values())
            explicit = (mapped[field],) if mapped.get(field) else ()
            # `settings.columns` describes the articles. A list of headlines or ids may still use the aliases.
            accepted[field] = explicit if field in mapped and self.required == "body" else explicit + unclaimed
        if "status" in mapped:
            accepted["ambiguous_status"] = ()
        if self.required != "body":
            accepted |= {field: () for field in ALIASES if field not in ("id", self.required)}
        accepted |= {f"extra {name}": (normalize_name(name),) for name in self.extras}
        accepted |= {f"keep {name}": (normalize_name(name),) for name in self.keep}
        if "subheadline" in self.keep:
            accepted["keep subheadline"] = accepted["subheadline"]
        return accepted

    def locate_fields(self, names: Iterable[Any]) -> dict[str, list[ColumnPath]]:
        """Return, for each key of `accepted_names`, the columns among `names` that may hold it, best first."""
        original = {normalize_name(str(name)): name for name in reversed(list(names))}
        uses = [use for name in original.keys() & self._fields_by_name.keys() for use in self._fields_by_name[name]]
        columns: dict[str, list[ColumnPath]] = {field: [] for field in self.accepted_names}
        for _, path, field, name in sorted(uses):
            columns[field].append(ColumnPath(original[name], path))
        if columns["status"]:
            columns["ambiguous_status"] = []
        return columns

    @cached_property
    def _fields_by_name(self) -> dict[str, list[tuple[int, tuple[str, ...], str, str]]]:
        """(rank, path, field, name) for each use of a name. A dotted name is tried literally, then as a path."""
        uses = defaultdict(list)
        for field, aliases in self.accepted_names.items():
            for rank, alias in enumerate(aliases):
                root, *steps = alias.split(".")
                for name, path in {alias: (), root: tuple(steps)}.items():
                    uses[name].append((rank, path, field, name))
        return dict(uses)

    def has_known_name(self, names: Iterable[str]) -> bool:
        """Return whether any of `names` is accepted for a field. This is much faster than `match_fields`."""
        return not self._fields_by_name.keys().isdisjoint(map(normalize_name, names))

    def match_fields(self, names: Iterable[Any]) -> dict[str, Any]:
        """Return, for each key of `accepted_names`, the best of `names`, or None."""
        return {field: columns[0].name if columns else None for field, columns in self.locate_fields(names).items()}

    def match_header(self, names: Sequence[Any], file: str) -> list[Any]:
        """Return the columns to read from a table whose header is `names`.

        Raises:
            HeadweightError: A required, mapped or kept column is missing, or a used name occurs twice.
        """
        if is_ninjs(names):
            return list(names)
        found = self.locate_fields(names)
        has_status = found["status"] or found["ambiguous_status"]
        if found["headline"] or found["body"] or not (has_status and (found["id"] or found["url"])):
            self._check_expected_columns(found, names, file)  # A table of withdrawals needs none of them.
        normalized = [normalize_name(str(name)) for name in names]
        for field, columns in found.items():
            is_optional = field in ("subheadline", "revision") or (field == "url" and found["id"])
            if columns and not is_optional and normalized.count(normalize_name(str(columns[0].name))) > 1:
                raise HeadweightError(f"{file}: two columns are called {columns[0].name!r}; rename one")
        used = [column.name for columns in found.values() for column in columns]
        return list(dict.fromkeys(used + [name for name in names if name in _WORDPRESS_KEYS]))

    def _check_expected_columns(self, found: dict[str, list[ColumnPath]], names: Sequence[Any], file: str) -> None:
        mapped = [field for field, name in self.settings.columns.items() if name and self.required == "body"]
        for field in (self.required, *mapped):
            if not found[field]:
                raise HeadweightError(f"{file}: no {field} column {self.format_missing_column_hint(field, names)}")
        for name in self.keep if self.settings.require_kept else ():
            if not found[f"keep {name}"]:
                raise HeadweightError(f"{file}: no column {name!r} to keep among {_format_names(names)}")

    def format_missing_column_hint(self, field: str, names: Iterable[Any]) -> str:
        """Return the end of an error message: the available `names`, and the option that maps one to `field`."""
        return f"among {_format_names(names)}; name it with --column {field}=NAME"


@lru_cache(maxsize=1024)
def normalize_name(name: str) -> str:
    """Return a column name in NFKC and lower case, without spaces, hyphens or underscores."""
    return _IGNORED_IN_NAMES.sub("", unicodedata.normalize("NFKC", name[:200])).casefold()


def normalize_keys(row: Mapping[Any, Any]) -> dict[str, Any]:
    """Return `row` with `normalize_name` applied to its keys."""
    return {normalize_name(str(name)): value for name, value in row.items()}


def is_ninjs(names: Iterable[Any]) -> bool:
    """Return whether an object with these keys is a ninjs item and not a generic row."""
    normalized = {normalize_name(str(name)) for name in names}
    if "uri" not in normalized or normalized & set(ALIASES["body"]) - _NINJS_KEYS:
        return False
    return bool(normalized & _NINJS_KEYS) or any(name.startswith("body") for name in normalized)


def _format_names(names: Iterable[Any]) -> str:
    return f"[{', '.join(repr(str(name)[:30]) for name in list(names)[:12])}]"
