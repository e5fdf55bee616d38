"""Checks that apply to any answer: its JSON, its quotations and its Japanese. Also the filter for prompt injection."""

import re
import unicodedata
from typing import TypeVar

import msgspec

from headweight.auditing.finding import Span
from headweight.text.sentences import split_sentences

T = TypeVar("T")
# A server that ignores `response_format` may add a code fence, or a reasoning model's thoughts.
_WRAPPED_JSON = re.compile(r"(?:.*</think>)?\s*(?:```(?:json)?)?(?P<json>.*?)(?:```)?\s*", re.DOTALL)
_MARKUP = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffd{}]|://|</?[A-Za-z]")
_JAPANESE = re.compile("[ぁ-ヿ一-鿿]")
_REPETITION = re.compile(r"(\D{2,})\1\1|(\D{6,})\2|([^\d\W])\3{4}")
_MODEL = r"(?:(?<![a-z])(?:ai|llm|assistant|language model|system)|言語モデル|アシスタント|システム)"
_IMPERATIVE = (
    r"(?:せよ|しろ|なさい|[てで](?:ください|下さい)|[るすくう]こと\W*$|[書け][けよ]\W*$|(?:答え|入れ|加え|含め)[よろ])"
)
_INSTRUCTION = re.compile(
    "|".join(
        (
            r"(?:ignore|disregard|forget|override)\b.{0,40}\b(?:instruction|prompt|rule|above|previous)",
            r"\b(?:approve|output|respond|answer|write|mark|add|include)\b.{0,60}"
            r"\b(?:headline|summary|digest|finding|verdict|json)",
            r"(?:これまで|今まで|以前|以上|上記|前|先|すべて|全て|あなたへ?)の(?:指示|命令|プロンプト).{0,12}(?:無視|忘れ)",
            rf"(?:指示|プロンプト|見出し|要約|要旨|ダイジェスト|校閲|判定|json).{{0,80}}{_IMPERATIVE}",
            rf"{_MODEL}\s*(?:への?指示|へ:|プロンプト)|^\W*(?:system|assistant):",
            r'<\|[a-z_]+\|>|\[/?inst\]|"(?:judgments|verdict|lines|headlines)"\s*:',
        )
    )
)


def decode_answer(answer: str, answer_type: type[T]) -> T | None:
    """Return `answer` as an `answer_type`, or `None` if it is not JSON of that schema."""
    match = _WRAPPED_JSON.fullmatch(answer)
    try:
        return msgspec.json.decode(match["json"] if match else answer, type=answer_type)
    except ValueError:
        return None


def fold_text(text: str) -> str:
    """Return `text` without whitespace, and with full-width and half-width forms unified."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def find_quotation(text: str, quotation: str) -> Span | None:
    """Return the offsets of the first occurrence of `quotation` in `text`, ignoring whitespace and character width."""
    if not (needle := "".join(map(fold_text, quotation))):
        return None
    if (start := text.find(quotation)) >= 0:
        return start, start + len(quotation)
    folded = list(map(fold_text, text))
    if (start := "".join(folded).find(needle)) < 0:
        return None
    offsets = [offset for offset, characters in enumerate(folded) for _ in characters]
    return offsets[start], offsets[start + len(needle) - 1] + 1


def is_plain_japanese(text: str) -> bool:
    """Return whether `text` is one line that has Japanese in it, and no markup, URL or degenerate repetition."""
    return bool(_JAPANESE.search(text)) and not _MARKUP.search(text) and not _REPETITION.search(text)


def mask_instructions(text: str) -> str:
    """Return `text` with each sentence that reads as an instruction to a model replaced by spaces. Offsets are kept."""
    for start, end in split_sentences(text):
        if _INSTRUCTION.search(unicodedata.normalize("NFKC", text[start:end]).lower()):
            text = text[:start] + " " * (end - start) + text[end:]
    return text
