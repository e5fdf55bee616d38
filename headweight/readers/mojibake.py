"""Detects Japanese text that an upstream program decoded with the wrong encoding and saved again."""

import re

_SAMPLE_CHARS = 400
_MIN_MATCHES = 4
# What Latin-1 and Windows-1252 make of the bytes 80 to BF.
_CONTINUATION = "\x80-\xbfŒœŠšŸŽžƒˆ˜–—‘’‚“”„†‡•…‰‹›€™"
# The cause, its characteristic characters, and the share of the sample from which they prove it.
_SIGNATURES = [
    ("UTF-8 decoded as Latin-1", re.compile(f"[ãå-éï][{_CONTINUATION}\ufffd][{_CONTINUATION}\ufffd]"), 0.05),
    ("Shift_JIS or EUC-JP decoded as Latin-1", re.compile("[\x80-\x9f‚ƒ¤¥][^\\s\\d]"), 0.1),
    ("Japanese decoded as Latin-1", re.compile(f"[{_CONTINUATION}\xc0-\xff](?<![…—])"), 0.6),
    ("UTF-8 decoded as Shift_JIS", re.compile("[縺繧繝]"), 0.05),
    ("EUC-JP decoded as Shift_JIS", re.compile("[､･][^､･]"), 0.17),
    ("ISO-2022-JP left undecoded", re.compile("\x1b[$(][B@J]"), 0),
    ("characters replaced by \ufffd or ?", re.compile("[\ufffd?]"), 0.4),
]
# Text with none of these needs no `check_mojibake`.
find_suspect_character = re.compile("[\x1b\x80-\xff‚ƒ縺繧繝､･\ufffd?]").search


def check_mojibake(text: str, field: str) -> None:
    """Raise `ValueError`, naming `field` and the probable cause, if the start of `text` is mojibake."""
    sample = text[:_SAMPLE_CHARS]
    for cause, pattern, min_share in _SIGNATURES:
        minimum = max(_MIN_MATCHES, min_share * len(sample)) if min_share else 1
        if len(pattern.findall(sample)) >= minimum:
            raise ValueError(f"mojibake: the {field} looks like {cause}; fix the encoding where the file is written")
