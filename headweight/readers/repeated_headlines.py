"""Removes a headline that is repeated at the start of its body, where it would be evidence for itself.

The repeated line may be an earlier version of the headline, as when an editor pastes a whole draft and then corrects
the headline, so lines are compared by their character bigrams.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import pyarrow as pa

from headweight.readers.similarity import compare_bigrams, normalize_letters
from headweight.text.captions import CAPTION_MARK

_MAX_LEADING_LINES = 8  # A section name, a date and a byline may come first.
_MAX_LABEL_CHARS = 20  # on the headline's own line, such as 見出し： or a site's name
_MAX_OPENING_CHARS = 250
_MAX_HEADING_CHARS = 120
_MIN_STOPPED_CHARS = 8  # of a repeat that was given a full stop
_WRAP_SLACK = 6  # in half-width columns
_MIN_BIGRAMS = 3
_COPY_SIMILARITY = 0.75
_REWORDING_SIMILARITY = 0.25
_EXCERPT_OVERLAP = 0.8  # for one line of a headline that is set in several

_BULLETS = tuple("・･•-*＊")
_PREDICATE_ENDINGS = tuple("ただすんるいう")
_SENTENCE_ENDINGS = ("た", "だ", "です", "ます", "ません", "ている", "である", "、", "，", ",")
_LINE = re.compile(r"\S[^\r\n]*")
_QUOTATION = re.compile("「[^「」]*」")
_LEAD_DATE = re.compile(r"は\d+日、")
_EXCLAMATION = re.compile("[!！?？♪☆]|[ねよ][」』]?$")  # Features open with these, in sentences and captions.
_SPACED_PHRASES = re.compile("[ぁ-ヶ一-鿿」][ 　][ぁ-ヶ一-鿿「]")  # Headlines separate phrases so, and prose does not.
_DATELINE = re.compile(r"【[^】]{0,20}(?:共同|時事|支局|[=＝])[^】]{0,20}】\s*$")
_CONTINUATION = re.compile("[ぁ-んー、。，．）」]")
_LABEL = re.compile(r"\s*(?:[^\w\s]+|[【\[]?(?:主?見出し?|タイトル|headline|title)[】\]:：]+)?\s*", re.IGNORECASE)


def may_repeat_headline(body: str, headline: str) -> bool:
    """Return False, quickly, for the usual body: one that opens with a sentence other than `headline`."""
    if (end := body.find("。", 0, _MAX_OPENING_CHARS)) < 0:
        return True
    opening = body[:end].lstrip()
    if "\n" in opening or "\r" in opening or headline in opening:
        return True
    return "。" in headline or body[0] == CAPTION_MARK[0]


def remove_repeated_headline(body: str, headlines: Sequence[str], keep_offsets: bool = True) -> str:
    """Return `body` without the leading lines that repeat any of `headlines`.

    Args:
        body: The article's text.
        headlines: Its headline and subheadlines, or the candidates for it.
        keep_offsets: Replace the lines with as many spaces, so that offsets still count in `body`.

    Returns:
        `body` itself if nothing is repeated.
    """
    spans = _find_repeated_spans(body, [headline for headline in headlines if headline.strip()])
    for start, end in reversed(spans):
        body = body[:start] + (" " * (end - start) + body[end:] if keep_offsets else body[end:].lstrip("\r\n \t"))
    return body


def remove_draft_headlines(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Yield the `batches` of `RECORDS`, in which a first line that is a headline has become spaces.

    This is for commands that judge candidate headlines. An article with no headline, such as a text file, may be a
    whole draft, and its first line would be evidence for the candidate that it is a version of.
    """
    for batch in batches:
        if batch["headline"].null_count:
            pairs = zip(batch["headline"].to_pylist(), batch["body"].to_pylist(), strict=True)
            bodies = [remove_draft_headline(body) if body and not headline else body for headline, body in pairs]
            batch = batch.set_column(batch.schema.get_field_index("body"), "body", pa.array(bodies, pa.string()))
        yield batch


def remove_draft_headline(body: str, headlines: Sequence[str] = ()) -> str:
    """Like `remove_repeated_headline`, but a first line that has the form of a headline goes whatever its wording."""
    line = _LINE.search(body)
    if line and not _is_sentence(line[0]) and _is_heading(line) and not _DATELINE.match(line[0]):
        headlines = [*headlines, line[0].rstrip()]
    return remove_repeated_headline(body, headlines)


def _find_repeated_spans(body: str, headlines: list[str]) -> list[tuple[int, int]]:
    spans = []
    for line in islice(_LINE.finditer(body), _MAX_LEADING_LINES):
        text = line[0].rstrip()
        if text.startswith(CAPTION_MARK):
            continue
        is_sentence = _is_sentence(text)
        for headline in headlines:
            if _is_copy(text, headline, is_sentence) or (not is_sentence and _is_rewording(line, headline)):
                spans.append(line.span())
                break
            if headline in text and (length := _measure_prefix(text, headline)):
                return [*spans, (line.start(), line.start() + length)]
        else:
            if is_sentence:
                break
    return spans


def _is_sentence(line: str) -> bool:
    text = _QUOTATION.sub("", line[:_MAX_HEADING_CHARS]) if "「" in line else line
    return len(line) > _MAX_HEADING_CHARS or _has_full_stop(text.rstrip())


def _has_full_stop(text: str) -> bool:
    return "。" in text or "｡" in text or text.endswith(("．", "."))


def _is_heading(line: re.Match[str]) -> bool:
    """Return whether a line with no full stop stands above more text, and is neither a sentence nor part of one."""
    text = line[0].rstrip()
    if text.startswith(_BULLETS) or text.endswith(_SENTENCE_ENDINGS) or _LEAD_DATE.search(text):
        return False
    if (following := _LINE.search(line.string, line.end())) is None:
        return False
    if line.string[line.end() : following.start()] not in ("\n", "\r\n", "\r"):
        return True
    # In hard-wrapped text, the next line is as long as this one, or shorter and the end of its paragraph.
    width, next_width = (len(part[:_MAX_OPENING_CHARS].encode("cp932", "replace")) for part in (text, following[0]))
    if next_width > width + _WRAP_SLACK:
        return True
    is_label = next_width < width - _WRAP_SLACK and not _has_full_stop(following[0].rstrip()[-1:])
    return is_label or (len(text.split()) > 1 and not _CONTINUATION.match(following[0]))


def _is_copy(line: str, headline: str, is_sentence: bool) -> bool:
    """Return whether `line` is `headline` with at most a small edit. A real sentence must be exactly the same."""
    if not len(headline) / 2 <= len(line) <= len(headline) * 1.3 + (2 if is_sentence else _MAX_LABEL_CHARS):
        return False
    letters, headline_letters = normalize_letters(line), normalize_letters(headline)
    has_predicate = letters.endswith(_PREDICATE_ENDINGS)
    if is_sentence and not _has_full_stop(headline):  # A headline may be taken from a sentence, which then stays.
        return letters == headline_letters and len(letters) >= _MIN_STOPPED_CHARS and not has_predicate
    if letters == headline_letters or (is_sentence and has_predicate):
        return bool(letters) and letters == headline_letters
    shared_count, similarity = compare_bigrams(letters, headline_letters)
    return shared_count >= _MIN_BIGRAMS and (headline_letters.startswith(letters) or similarity >= _COPY_SIMILARITY)


def _is_rewording(line: re.Match[str], headline: str) -> bool:
    """Return whether `line` has the form of a headline, and is a rewording or an excerpt of `headline`."""
    if _EXCLAMATION.search(line[0]) or not _is_heading(line):
        return False
    letters = normalize_letters(line[0])
    shared_count, similarity = compare_bigrams(letters, normalize_letters(headline))
    is_excerpt = shared_count > _MIN_BIGRAMS and shared_count >= _EXCERPT_OVERLAP * (len(letters) - 1)
    is_similar = similarity >= _REWORDING_SIMILARITY or _SPACED_PHRASES.search(line[0]) is not None
    return is_excerpt or (shared_count >= _MIN_BIGRAMS and is_similar)


def _measure_prefix(line: str, headline: str) -> int:
    """Return the length of `headline` and its label if they open `line` and prose follows on that line, else 0."""
    start = line.find(headline, 0, len(headline) + _MAX_LABEL_CHARS)
    if start < 0 or len(headline) <= _MIN_BIGRAMS or not _LABEL.fullmatch(line, 0, start):
        return 0
    end = start + len(headline)
    following = line[end : end + 1]
    if following == "】":
        return end + 1
    # Japanese prose has no spaces, so a prefix that holds one is not the start of a sentence.
    has_space = len(headline.split()) > 1 and following.isalnum() and not _CONTINUATION.match(following)
    return end if not headline.isascii() and (following.isspace() or has_space) else 0
