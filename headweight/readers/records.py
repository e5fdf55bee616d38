"""Validates the rows of any format and converts them to batches of `RECORDS`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import pyarrow as pa

from headweight.base.progress import log
from headweight.readers.columns import ALIASES, ReadOptions
from headweight.readers.dates import parse_date_pair
from headweight.readers.digests import compute_digest, extend_digest
from headweight.readers.formats.ninjs import read_ninjs
from headweight.readers.formats.wordpress import is_rest_post, read_post
from headweight.readers.markup import convert_if_html, is_html
from headweight.readers.mojibake import check_mojibake, find_suspect_character
from headweight.readers.patches import is_partial
from headweight.readers.repeated_headlines import may_repeat_headline, remove_repeated_headline
from headweight.readers.rows import InvalidRow, ParsedItem, Row, RowLayout, SkippedItem
from headweight.readers.schema import (
    BATCH_BYTES,
    BATCH_ROWS,
    DERIVED_ID_CHARS,
    MAX_CHARS,
    MAX_HEADLINE_CHARS,
    MAX_ID_CHARS,
    RECORDS,
    Status,
)
from headweight.readers.statuses import resolve_status
from headweight.readers.values import (
    INVALID_TEXT,
    encode_escaped,
    format_json_value,
    format_kept_value,
    format_raw_row,
    normalize_missing,
    parse_article_url,
    parse_body,
    parse_label,
    parse_revision_number,
    parse_revision_time,
    parse_subheadline,
)

Record = Sequence[Any]  # the columns of `RECORDS`, then the extras
_INDEX = {name: index for index, name in enumerate(RECORDS.names)}
_BODY, _RAW = _INDEX["body"], _INDEX["raw"]
_FIELD_COUNT = len(ALIASES)


def build_record_batches(rows: Iterable[Row], options: ReadOptions) -> Iterator[pa.RecordBatch]:
    """Yield one record for each row, in order, in batches of at most `BATCH_ROWS` rows or about `BATCH_BYTES`.

    Raises:
        HeadweightError: A row's status is ambiguous. Any other invalid row becomes a reject.
    """
    builder = _RecordBuilder(options)
    records: list[Record] = []
    byte_count = 0
    for record in builder.iter_records(rows):
        records.append(record)
        byte_count += len(record[_BODY] or record[_RAW] or record[1] or b"")
        if len(records) >= BATCH_ROWS or byte_count >= BATCH_BYTES:
            yield _build_batch(records, options.extras)
            records = []
            byte_count = 0
    if records:
        yield _build_batch(records, options.extras)
    if skipped := builder.skipped_by_file:
        log.warning("skipped items that are not articles: %s, from %s on", f"{skipped.total():,}", next(iter(skipped)))


class _RecordBuilder:
    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.skipped_by_file: Counter[str] = Counter()
        self._reads_articles = options.required == "body"
        self._get_layout = lru_cache(1000)(lambda names: RowLayout(names, options))

    def iter_records(self, rows: Iterable[Row]) -> Iterator[Record]:
        for file, line, row, raw in rows:
            article_id = None
            try:
                if type(row) is dict or isinstance(row, Mapping):
                    layout = self._get_layout(tuple(row))
                    if layout.plain_names and (record := _build_plain_article(row, layout.plain_names, file, line)):
                        yield record
                        continue
                    if layout.is_ninjs or (layout.has_content and is_rest_post(row)):
                        items = read_ninjs(row) if layout.is_ninjs else [read_post(row)]
                        yield from self.iter_records((file, line, item, None if items[1:] else raw) for item in items)
                        continue
                    values = layout.get_row_values(row)
                elif isinstance(row, ParsedItem):
                    layout = self._get_layout(tuple(row.columns))
                    values = layout.get_item_values(row)
                elif isinstance(row, SkippedItem):
                    self.skipped_by_file[file] += 1
                    if self._reads_articles:
                        yield self._make_record(status=Status.SKIPPED.value, file=file, line=line)
                    continue
                else:
                    raise ValueError(row.cause if isinstance(row, InvalidRow) else _describe_non_object(row))
                label = parse_label(values[0], "id", MAX_ID_CHARS) or parse_article_url(values[_FIELD_COUNT - 1])
                article_id = label.encode() if label else None
                has_status = values[5] is not None or values[6] is not None or type(row) is ParsedItem
                build = self._build_record if has_status else self._build_article
                yield build(article_id, values, row, layout, file, line)
            except ValueError as error:
                cause = encode_escaped(INVALID_TEXT if isinstance(error, UnicodeError) else str(error))
                content = (row.columns or row.fields) if isinstance(row, ParsedItem) else row
                text = format_raw_row(content if raw is None else raw)
                yield self._make_record(id=article_id, file=file, line=line, cause=cause, raw=text)

    def _build_record(
        self, article_id: bytes | None, values: list[Any], row: Any, layout: RowLayout, file: str, line: int
    ) -> Record:
        """Return the record of an article, a withdrawal or a patch."""
        explicit, ambiguous = values[5:7]
        patch = row.patch if type(row) is ParsedItem else None
        status = None
        if (explicit is not None or ambiguous is not None) and self._reads_articles:
            status = resolve_status(explicit, ambiguous, values[2], f"{file} line {line}", self.options)
        if status is None and patch is not None and is_partial(patch):
            status = Status.PATCH
        if status is None:
            return self._build_article(article_id, values, row, layout, file, line)
        if article_id is None and status is not Status.UNPUBLISHED:
            raise ValueError("no id: a withdrawal or partial update must name its article")
        record = self._make_record(id=article_id or status.value, body=b"", patch=patch, file=file, line=line)
        record[_INDEX["updated"]] = parse_revision_time(values[4])
        record[_INDEX["revision"]] = parse_revision_number(values[8])
        record[_INDEX["previous_id"]] = row.previous_id if type(row) is ParsedItem else None
        with suppress(ValueError):  # The text is optional. A later status-only release publishes it.
            record = list(self._build_article(article_id, values, row, layout, file, line))
        record[_INDEX["status"]] = status.value
        record[_INDEX["digest"]] = record[_INDEX["digest"]] or status.value
        return record

    def _build_article(
        self, article_id: bytes | None, values: list[Any], row: Any, layout: RowLayout, file: str, line: int
    ) -> Record:
        given_id, headline, body, published, updated, _, _, subheadline, revision, _, *others = values
        origin = previous_id = patch = kept = None
        headline = parse_label(headline, "headline", MAX_HEADLINE_CHARS)
        text = original = parse_body(body) if self._reads_articles else ""
        is_converted = False
        if type(row) is ParsedItem:
            _, _, origin, previous_id, patch = row
            is_converted = body is row.fields.get("body")
        if not is_converted and "<" in text:
            text = convert_if_html(text)
        if not text and not {"body": text, "headline": headline, "id": article_id}[self.options.required]:
            raise ValueError(_describe_missing_field(row, self.options))
        if "の" not in text and find_suspect_character(text):
            check_mojibake(text, "body")
        if headline and "の" not in headline and find_suspect_character(headline):
            check_mojibake(headline, "headline")
        published, noted_update = parse_date_pair(published if type(published) is str else normalize_missing(published))
        updated = noted_update if updated is None else parse_revision_time(updated) or noted_update
        if subheadline is not None:
            subheadline = parse_subheadline(subheadline)

        encoded_headline = headline.encode() if headline else None
        encoded_body = text.encode()
        digest = compute_digest(encoded_headline, encoded_body, published)
        if article_id is None:
            article_id = digest[:DERIVED_ID_CHARS].encode()
        elif values[_FIELD_COUNT - 1] is not None and parse_label(given_id, "id", MAX_ID_CHARS) is None:
            previous_id = digest[:DERIVED_ID_CHARS]
        if subheadline or (headline and text and may_repeat_headline(text, headline)):
            headlines = [headline or "", *(subheadline or "").splitlines()]
            rest = remove_repeated_headline(text, headlines, keep_offsets=text is original and not is_converted)
            if rest is not text:
                if not any(map(str.isalnum, rest)):
                    raise ValueError("no body: it only repeats the headline")
                encoded_body = rest.encode()
            subheadline = subheadline.encode() if subheadline else None
            if subheadline or rest is not text:
                digest = extend_digest(digest, subheadline)
        if others:
            kept = self._collect_kept(values, layout, subheadline)
            others = list(map(format_json_value, others[: len(self.options.extras)]))
        if revision is not None:
            revision = parse_revision_number(revision)
        return (
            article_id, encoded_headline, encoded_body, published, digest, updated, kept, origin, subheadline, revision,
            None, previous_id, patch, file, line, None, None, *others,
        )  # fmt: skip

    def _collect_kept(
        self, values: list[Any], layout: RowLayout, subheadline: bytes | None
    ) -> list[tuple[str, bytes | None]] | None:
        kept: list[tuple[str, bytes | None]] = []
        for index, name in enumerate(self.options.keep, _FIELD_COUNT + len(self.options.extras)):
            if name == "subheadline" and subheadline:
                kept.append((name, subheadline))
            elif layout.has_field(index):
                kept.append((name, format_kept_value(values[index])))
        return kept if self.options.keep else None

    def _make_record(self, **columns: Any) -> list[Any]:
        """Return a record in which all but the given `columns` are null."""
        return [*map(columns.get, RECORDS.names), *(None for _ in self.options.extras)]


def _build_plain_article(row: Mapping[Any, Any], names: list[Any], file: str, line: int) -> Record | None:
    """Return the record of a row whose fields are valid plain text, or None to leave it to `_build_article`.

    This is a fast path for the usual row, and must give the same record. `names` is `RowLayout.plain_names`.
    """
    id_name, headline_name, body_name, date_name = names
    article_id, headline, body, published = row[id_name], row[headline_name], row[body_name], row.get(date_name)
    if not (type(article_id) is type(headline) is type(body) is str):
        return None
    if len(article_id) > MAX_ID_CHARS or len(headline) > MAX_HEADLINE_CHARS or len(body) > MAX_CHARS:
        return None
    article_id, headline = article_id.strip(), headline.strip()
    if not (article_id and headline) or "の" not in body or ("<" in body and is_html(body)):
        return None
    try:
        if "の" not in headline and find_suspect_character(headline):
            check_mojibake(headline, "headline")
        published, updated = parse_date_pair(published) if type(published) is str else (None, None)
        article_id, encoded_headline, encoded_body = article_id.encode(), headline.encode(), body.encode()
    except ValueError:
        return None
    if published is None and date_name in row:
        return None
    if may_repeat_headline(body, headline) and remove_repeated_headline(body, [headline]) is not body:
        return None
    digest = compute_digest(encoded_headline, encoded_body, published)
    return (
        article_id, encoded_headline, encoded_body, published, digest, updated, None, None, None, None,
        None, None, None, file, line, None, None,
    )  # fmt: skip


def _describe_non_object(row: Any) -> str:
    return f"not an object: {type(row).__name__}"


def _describe_missing_field(row: Any, options: ReadOptions) -> str:
    if not isinstance(row, ParsedItem) and options.match_fields(row)[options.required] is None:
        return f"no {options.required}: no such key {options.format_missing_column_hint(options.required, row)}"
    return f"no {options.required}: it is empty"


def _build_batch(records: list[Record], extras: Sequence[str]) -> pa.RecordBatch:
    schema = pa.schema([*RECORDS, *((name, pa.string()) for name in extras)])
    columns: list[Any] = list(zip(*records, strict=True))
    encoded_names = {name: encode_escaped(name) for name in set(columns[_INDEX["file"]])}
    columns[_INDEX["file"]] = [encoded_names[name] for name in columns[_INDEX["file"]]]
    # Most columns are all null in most batches, and Arrow converts None one value at a time.
    all_null = (None,) * len(records)
    arrays = [
        pa.nulls(len(records), field.type) if column == all_null else column
        for column, field in zip(columns, schema, strict=True)
    ]
    # The bodies are valid UTF-8 already. Given the string type, Arrow would validate each one again.
    arrays[_BODY] = pa.array(columns[_BODY], pa.binary()).view(pa.string())
    return pa.record_batch(arrays, schema)
