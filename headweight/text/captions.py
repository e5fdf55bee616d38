"""The marker of a picture's caption in a body. A caption is kept for display, but is no part of the story."""

import re
from bisect import bisect_left

# No keyboard or Japanese encoding has these brackets, so no plain article is mistaken for a marked one.
CAPTION_MARK = "⟦写真説明⟧"
CAPTION_LABEL = re.compile(rf"{CAPTION_MARK}\s*|[(（【\[［]写真(?:説明|[左右上下中央]{{1,2}})?[)）】\]］]\s*")
_CAPTION = re.compile(f"^{CAPTION_MARK}.*", re.MULTILINE)


def find_caption_sentences(text: str, spans: list[tuple[int, int]]) -> list[int]:
    """Return the indices of the sentence `spans` that start in a caption line of `text`."""
    if CAPTION_MARK not in text:
        return []
    starts = [start for start, _ in spans]
    lines = (line.span() for line in _CAPTION.finditer(text))
    return [index for start, end in lines for index in range(bisect_left(starts, start), bisect_left(starts, end))]
