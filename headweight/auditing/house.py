"""The house file: a newsroom's abbreviations, its style rules, and the findings that it has accepted as no error."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Annotated

import msgspec

from headweight.auditing.checks import load_checks
from headweight.auditing.context import AuditContext, Span
from headweight.auditing.decisions import FindingKey
from headweight.auditing.finding import STORY, Finding
from headweight.base.errors import HeadweightError
from headweight.text.folding import fold_strings
from headweight.text.normalize import normalize

Word = Annotated[str, msgspec.Meta(pattern=r"\S")]


class Accepted(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    kind: str
    text: str  # what the headline writes
    id: str | None = None  # only in this article
    digest: str | None = None  # only until the article changes
    text_digest: str | None = None  # also in any article with this headline and body

    @property
    def is_dismissal(self) -> bool:
        """Whether it records an editor's decision on one revision of an article."""
        return self.digest is not None

    @property
    def identity(self) -> str:
        """A string that is equal for entries about the same finding, with or without `text_digest`."""
        return msgspec.json.encode([self.kind, self.text, self.id, self.digest]).decode()


class Rules(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    max_length: Annotated[float, msgspec.Meta(gt=0, le=10_000)] | None = None
    half_width: Annotated[float, msgspec.Meta(gt=0, le=1)] = 1  # what a half-width character adds to the length
    banned: tuple[Word, ...] = ()


class House(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    abbreviations: dict[str, str | list[str]] = {}
    accepted: list[Accepted] = []
    rules: Rules = Rules()
    spellings: dict[Word, Word] = {}  # a word, and the spelling to use in its place

    @property
    def has_rules(self) -> bool:
        return bool(self.rules.max_length or self.rules.banned or self.spellings)

    @cached_property
    def word_patterns(self) -> dict[str, re.Pattern[str]]:
        """A pattern over normalized lower-case text for each word of the rules. Latin words match only whole."""
        words = [*self.rules.banned, *self.spellings, *self.spellings.values()]
        patterns = {}
        for word, text in zip(words, (text.lower() or "\0" for text in normalize(words)), strict=True):
            before, after = ("a" <= character <= "z" for character in (text[0], text[-1]))
            patterns[word] = re.compile("(?<![a-z])" * before + re.escape(text) + "(?![a-z])" * after)
        return patterns

    def accepts(self, kind: str, text: str, article_id: str) -> bool:
        """Return whether an entry other than a dismissal accepts this finding."""
        entries = self._accepted.get((kind, text), ())
        return any(entry.id in (None, article_id) and not entry.is_dismissal for entry in entries)

    def has_dismissal(self, key: FindingKey, text: str, text_digest: str | None) -> bool:
        """Return whether an entry dismisses the finding `key` on `text`, in this article or one with the same text."""
        return any(
            (entry.id in (None, key.id) and entry.digest == key.digest) or (entry.text_digest or "") == text_digest
            for entry in self._dismissals.get(text, ())
            if key._replace(kind=entry.kind).is_same_finding(key)
        )

    def filter_findings(
        self, findings: list[Finding], context: AuditContext, article: str, digest: str
    ) -> list[Finding]:
        """Remove the accepted findings, and those that overlap one or an abbreviation. Dismissals apply later."""
        accepted = [
            finding
            for finding in findings
            if self.accepts(finding.kind, context.headline[finding.start : finding.end], article)
        ]
        exempt_spans = [
            *self._find_abbreviations(context),
            *((match.start, match.end) for match in accepted if match.kind != STORY),
        ]
        return [
            finding
            for finding in findings
            if finding not in accepted
            and (
                finding.kind == STORY
                or not any(start < finding.end and finding.start < end for start, end in exempt_spans)
            )
        ]

    def _find_abbreviations(self, context: AuditContext) -> Iterator[Span]:
        for word, others in self._spellings.items():
            start = context.line.find(word)
            if start >= 0 and word not in context.body.text and any(other in context.body.text for other in others):
                yield context.to_original_span((start, start + len(word)))

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        groups = [[short, *([full] if isinstance(full, str) else full)] for short, full in self.abbreviations.items()]
        spellings: dict[str, list[str]] = {}
        for group in map(fold_strings, groups):
            for word in filter(None, group):
                spellings.setdefault(word, []).extend(other for other in group if other not in ("", word))
        return spellings

    @cached_property
    def _accepted(self) -> dict[tuple[str, str], list[Accepted]]:
        entries: dict[tuple[str, str], list[Accepted]] = {}
        for entry in self.accepted:
            entries.setdefault((entry.kind, entry.text), []).append(entry)
        return entries

    @cached_property
    def _dismissals(self) -> dict[str, list[Accepted]]:
        entries: dict[str, list[Accepted]] = {}
        for entry in self.accepted:
            if entry.is_dismissal:
                entries.setdefault(entry.text, []).append(entry)
        return entries


def load_house(path: str | Path) -> House:
    """Read a house file. Raises `HeadweightError` if it is not UTF-8 TOML, or has an unknown key or kind."""
    try:
        house = msgspec.convert(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")), House)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        example = '[abbreviations] and then "青電" = "青葉電機"'
        raise HeadweightError(f"cannot read the house file {path} (UTF-8 TOML, as in {example}): {error}") from error
    if unknown := {entry.kind for entry in house.accepted}.difference(load_checks()):
        raise HeadweightError(
            f"{path} accepts the unknown kind {min(unknown)!r}: choose from {', '.join(load_checks())}"
        )
    return house


def merge_houses(houses: Iterable[House]) -> House:
    """Return the union of `houses`. An abbreviation that several define keeps all of its full forms.

    For a length limit or a spelling that several set, the last one applies.
    """
    rules = Rules()
    spellings: dict[str, str] = {}
    abbreviations: dict[str, str | list[str]] = {}
    accepted: list[Accepted] = []
    for house in houses:
        for short, full in house.abbreviations.items():
            values = (abbreviations.get(short, []), full)
            forms = [form for value in values for form in ([value] if isinstance(value, str) else value)]
            abbreviations[short] = list(dict.fromkeys(forms)) if short in abbreviations else full
        accepted += house.accepted
        banned = tuple(dict.fromkeys(rules.banned + house.rules.banned))
        rules = msgspec.structs.replace(house.rules if house.rules.max_length else rules, banned=banned)
        spellings |= house.spellings
    return House(abbreviations, list(dict.fromkeys(accepted)), rules, spellings)


def format_house_file(house: House) -> str:
    """Return `house` as TOML that `load_house` reads."""
    lines = ["[abbreviations]", *(f"{_format_toml(k)} = {_format_toml(v)}" for k, v in house.abbreviations.items())]
    if rules := msgspec.to_builtins(house.rules):
        lines += ["", "[rules]", *(f"{key} = {_format_toml(value)}" for key, value in rules.items())]
    if house.spellings:
        lines += ["", "[spellings]", *(f"{_format_toml(k)} = {_format_toml(v)}" for k, v in house.spellings.items())]
    return "\n".join(lines) + "\n" + "".join(map(format_house_entry, house.accepted))


def format_house_entry(entry: Accepted) -> str:
    """Return `entry` as TOML that can be appended to any house file."""
    fields = (f"{key} = {_format_toml(value)}\n" for key, value in msgspec.to_builtins(entry).items())
    return f"\n[[accepted]]\n{''.join(fields)}"


def _format_toml(value: object) -> str:
    """JSON's strings are TOML's, but for the one control character that JSON leaves bare."""
    return msgspec.json.encode(value).decode().replace("\x7f", "\\u007f")
