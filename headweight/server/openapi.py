"""The API's bodies for OpenAPI. Rows are described from the commands' own Arrow schemas."""

from typing import Any

import pyarrow as pa

from headweight.readers.schema import MAX_CHARS, MAX_HEADLINE_CHARS, MAX_ID_CHARS

MAX_ARTICLES = 1000
_TYPES = {
    "string": pa.types.is_string,
    "integer": pa.types.is_integer,
    "number": pa.types.is_floating,
    "boolean": pa.types.is_boolean,
}
_ARTICLE = {
    "type": "object",
    "description": "The other column names that the commands know, such as 見出し and 本文, work too.",
    "required": ["body"],
    "properties": {
        "id": {"type": "string", "maxLength": MAX_ID_CHARS, "description": "Stands in for the stored article with it"},
        "headline": {"type": "string", "maxLength": MAX_HEADLINE_CHARS},
        "body": {"type": "string", "maxLength": MAX_CHARS, "description": "Text or HTML"},
        "published": {"type": "string", "examples": ["2025-02-14T09:30:00+09:00"]},
    },
}


def _describe_json_content(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}


ARTICLES_REQUEST = {
    "requestBody": {"required": True}
    | _describe_json_content({"type": "array", "maxItems": MAX_ARTICLES, "items": _ARTICLE})
}


def describe_response(schema: pa.Schema) -> dict[int | str, dict[str, Any]]:
    rows = {"type": "array", "items": _describe_type(pa.struct(schema))}
    return {200: {"description": "A row for each article, in order"} | _describe_json_content(rows)}


def _describe_type(kind: pa.DataType) -> dict[str, Any]:
    if pa.types.is_struct(kind):
        return {"type": "object", "properties": {field.name: _describe_type(field.type) for field in kind}}
    if pa.types.is_list(kind):
        return {"type": "array", "items": _describe_type(kind.value_type)}
    return {"type": [next(name for name, fits in _TYPES.items() if fits(kind)), "null"]}
