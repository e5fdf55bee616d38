"""Chooses the codec of a text file."""

import codecs
import json
import re
from contextlib import suppress
from functools import cache

from headweight.base.errors import HeadweightError

HEAD_BYTES = 1 << 17
DECODING_ERRORS = "headweight"  # the error handler to decode with; see `_decode_vendor_character`
# Short text can fit several of these equally well; the earlier is then the likelier.
_CANDIDATES = ("utf-8", "euc_jp", "cp932")
_DECLARATION = re.compile(rb"""(?:<\?xml[^>]*?encoding|<meta[^>]*?charset)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_HALF_WIDTH_KANA = re.compile("[ｦ-ﾟ]")
_SURROGATE = re.compile("[\udc80-\udcff]")
# Windows's Shift_JIS is CP932, which adds 髙, ① and ㈱. Its ISO-2022-JP adds half-width kana.
_SUPERSETS = {"shift_jis": "cp932", "iso2022_jp": "iso2022_jp_ext"}
_ALIASES = {"windows-31j": "cp932", "x-sjis": "cp932", "x-euc-jp": "euc_jp", "cp51932": "euc_jp"}


def detect_encoding(head: bytes, given: str | None, declared: str | None = None) -> str:
    """Return the codec of a file that starts with `head`.

    Args:
        head: Up to `HEAD_BYTES` of the file.
        given: The user's `--encoding`. Only a byte order mark overrides it. Without either, JSON is UTF-8.
        declared: The charset that a container states, in place of the one in an XML declaration or a <meta>.

    Raises:
        HeadweightError: `given` is not the name of a text encoding.
    """
    from_mark = json.detect_encoding(head)
    if from_mark.endswith(("-le", "-be")) and head.count(0) < 2:  # One zero byte is damage, not UTF-16.
        from_mark = "utf-8"
    if from_mark != "utf-8" or (not given and head.lstrip().startswith((b'{"', b"[{"))):
        return from_mark
    if given:
        return _resolve_codec(given)
    if not declared and head.lstrip().startswith(b"<") and (found := _DECLARATION.search(head, 0, 2048)):
        declared = found[1].decode()
    # A file that was saved again keeps its old declaration, so among the usual encodings the content decides.
    with suppress(HeadweightError):
        if declared and (codec := _resolve_codec(declared)) not in _CANDIDATES and not codec.startswith("utf"):
            return codec
    return infer_japanese_encoding(head)


def infer_japanese_encoding(sample: bytes) -> str:
    """Return UTF-8, EUC-JP or CP932. Validity cannot decide: UTF-8 with one damaged byte is often valid CP932."""
    with suppress(UnicodeDecodeError):
        codecs.utf_8_decode(sample, "strict", len(sample) < HEAD_BYTES)
        return "utf-8"
    return max(_CANDIDATES, key=lambda encoding: _score_encoding(sample, encoding))


def _score_encoding(sample: bytes, encoding: str) -> float:
    """Return the number of bytes that decode to common Japanese characters, minus a penalty for invalid ones."""
    text = sample.decode(encoding, "replace")
    error_count = text.count("\ufffd")
    if encoding == "utf-8":  # Its three- and four-byte sequences hardly ever arise by chance.
        return 3 * (len(re.findall("[\u0800-\U0010ffff]", text)) - error_count) - error_count
    if encoding == "euc_jp" and 0 < error_count < len(sample) // 20:
        text = sample.decode(encoding, DECODING_ERRORS)
        error_count = len(_SURROGATE.findall(text))
    common_count = sum(map(_get_common_characters().__contains__, text))
    return 2 * common_count + len(_HALF_WIDTH_KANA.findall(text)) / 2 - error_count


@cache
def _get_common_characters() -> frozenset[str]:
    """Return JIS X 0208's symbols, kana and first level of kanji."""
    rows = (*range(0xA1, 0xA6), *range(0xB0, 0xD0))
    pairs = (bytes((row, cell)) for row in rows for cell in range(0xA1, 0xFF))
    return frozenset(pair.decode("euc_jp", "ignore") for pair in pairs)


def _resolve_codec(name: str) -> str:
    try:
        codec = codecs.lookup(_ALIASES.get(name.lower(), name)).name
        "".encode(codec)
    except LookupError:
        raise HeadweightError(f"--encoding {name}: unknown encoding; try utf-8, cp932, euc-jp or utf-16") from None
    return _SUPERSETS.get(codec, codec)


def _decode_vendor_character(error: UnicodeError) -> tuple[str | bytes, int]:
    """Decode NEC's and IBM's additions to JIS X 0208, such as ① and 髙, which only Python's CP932 codec has.

    Any other invalid byte becomes a lone surrogate, as with `surrogateescape`.
    """
    assert isinstance(error, UnicodeDecodeError)
    if error.encoding in ("euc_jp", "iso2022_jp_ext"):
        first_byte = 0xA1 if error.encoding == "euc_jp" else 0x21
        indices = [byte - first_byte for byte in error.object[error.start : error.start + 2]]
        if len(indices) == 2 and indices[0] in (12, 88, 89, 90, 91) and 0 <= indices[1] < 94:
            lead, trail = divmod(indices[0] * 94 + indices[1], 188)
            shifted = bytes((lead + (0x81 if lead < 0x1F else 0xC1), trail + (0x40 if trail < 0x3F else 0x41)))
            with suppress(UnicodeDecodeError):
                return shifted.decode("cp932"), error.start + 2
    return codecs.lookup_error("surrogateescape")(error)


codecs.register_error(DECODING_ERRORS, _decode_vendor_character)
