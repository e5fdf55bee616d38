"""Normalizes text for the tokenizer, and splits it into pieces that are safe for MeCab."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

# MeCab crashes on long input and is quadratic in a run of letters.
PIECE_LIMIT = 500

_SEPARATOR = "\n"
_LINE_BREAKS = "\n\r\x85\u2028"
# NFKC leaves these alone, and skipping them is several times faster than normalizing everything.
_USUAL = r"\n -~、。々「-】ぁ-ゖァ-ー一-鿿"
_UNUSUAL = re.compile(f"([^{_USUAL}][^{_USUAL}]*)")  # `re` scans faster for a set than for a repeat
# Composing is quadratic in a run of marks, so it goes by chunks that keep a letter with its accents.
_COMPOSITION_CHUNK = re.compile(r".{1,1000}[\u0300-\u036f\u3099\u309a]{0,8}", re.DOTALL)
_SAFE_CUTS = [re.compile(rf".*{end}", re.DOTALL) for end in ("[、。 ]", "[をは]", "[ぁ-ん](?=[^ぁ-ん])", r"\W")]


class _Spellings(dict[int, str]):
    """A `str.translate` table that fills itself."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        selects_variant = "VARIATION SELECTOR" in unicodedata.name(character, "")
        if category == "Cf" or selects_variant or character in _LINE_BREAKS or character in "\u034f\u3164\uffa0":
            spelling = ""
        elif category in ("Cc", "Cs") or character.isspace():
            spelling = " "
        elif character in "゛゜":
            spelling = unicodedata.normalize("NFKC", character).strip()
        elif category == "No":
            # ①5人 and 10² are not 15人 and 102.
            spelling = f"・{unicodedata.normalize('NFKC', character)}・"
        else:
            spelling = unicodedata.normalize("NFKC", character)
        self[code] = spelling
        return spelling


_SPELLINGS = _Spellings({ord("℃"): "度", ord(_SEPARATOR): _SEPARATOR})


def normalize(texts: Sequence[str]) -> list[str]:
    """Return `texts` in NFKC, without invisible characters or line breaks, and with control characters as spaces."""
    if not texts:
        return []
    joined = _SEPARATOR.join([text.replace(_SEPARATOR, "") for text in texts])
    runs = _UNUSUAL.split(joined)
    if unusual := runs[1::2]:
        runs[1::2] = _SEPARATOR.join(unusual).translate(_SPELLINGS).split(_SEPARATOR)
    return _COMPOSITION_CHUNK.sub(lambda run: unicodedata.normalize("NFC", run[0]), "".join(runs)).split(_SEPARATOR)


def split_into_pieces(text: str) -> Iterator[str]:
    """Yield pieces of at most `PIECE_LIMIT` characters, each cut at the likeliest token boundary."""
    start = 0
    while len(text) - start > PIECE_LIMIT:
        limit = start + PIECE_LIMIT
        cuts = (cut.match(text, start + PIECE_LIMIT // 4, limit) for cut in _SAFE_CUTS)
        end = next((cut.end() for cut in cuts if cut), limit)
        yield text[start:end]
        start = end
    yield text[start:]
