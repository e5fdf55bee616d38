"""What a follow-up adds to its story: its most informative new sentences, and the figures that changed."""

import math
import re
import unicodedata

_MAX_KEY_SENTENCES = 2
_MIN_SHARE_OF_BEST = 0.6  # of the score, for a second key sentence
_HEADLINE_WEIGHT = 5
_POSITION_DECAY = 0.2
_LENGTH_OVERHEAD = 30
_CONTEXT_CHARS = 10
_WORD = re.compile(r"(?=([一-鿿]{2}))|([ァ-ー]{2,}|[A-Za-z]{2,}|\d[\d.,]*)")
# Dates, times and ages are left out: they differ between reports without anything having changed.
_FIGURE = re.compile(
    r"\d[\d.,万億兆]*(人|名|件|棟|戸|世帯|台|社|校|便|票|議席|円|ドル|%|キロ|メートル|ヘクタール|トン|[かカヶ箇]所)"
)


class StoryHistory:
    """The words and figures of a story's articles so far."""

    def __init__(self) -> None:
        self._words: set[str] = set()
        self._figures: set[str] = set()
        self._latest: dict[tuple[str, str], str] = {}  # the last figure, by its unit and a word beside it

    def select_key_sentences(self, new_sentences: list[str], headline: str | None) -> list[str]:
        """Return up to two of `new_sentences`, best first, by their density of words that the story has not had."""
        headline_words = _extract_words(headline or "")

        def score_sentence(index: int) -> float:
            words = _extract_words(new_sentences[index])
            new_words = words - self._words
            gain = len(new_words) + _HEADLINE_WEIGHT * len(new_words & headline_words) + len(words & headline_words)
            return gain / math.sqrt(len(new_sentences[index]) + _LENGTH_OVERHEAD) / (1 + _POSITION_DECAY * index)

        scores = list(map(score_sentence, range(len(new_sentences))))
        best = sorted(range(len(scores)), key=lambda index: -scores[index])[:_MAX_KEY_SENTENCES]
        return [new_sentences[index] for index in best if scores[index] >= _MIN_SHARE_OF_BEST * max(scores)]

    def find_changed_figures(self, new_sentences: list[str]) -> list[dict[str, str]]:
        """Return each new figure that has the unit and a neighboring word of a `previous` one."""
        changes: dict[str, dict[str, str]] = {}
        for figure, key in _list_figures("".join(new_sentences)):
            if figure not in self._figures and key in self._latest:
                changes.setdefault(figure, {"label": key[1], "previous": self._latest[key], "current": figure})
        return list(changes.values())

    def add_article(self, body: str) -> None:
        """Record `body` as reported."""
        self._words |= _extract_words(body)
        figures = _list_figures(body)
        self._figures.update(figure for figure, _ in figures)
        # An article gives its current figure first, and earlier ones as background.
        self._latest |= {key: figure for figure, key in reversed(figures)}


def _extract_words(text: str) -> set[str]:
    """Return the kanji bigrams, katakana and Latin words, and numbers of `text`."""
    return {bigram or word for bigram, word in _WORD.findall(unicodedata.normalize("NFKC", text))}


def _list_figures(text: str) -> list[tuple[str, tuple[str, str]]]:
    """Return each figure with its unit and a label: the noun before it, and again with the word after it."""
    text = unicodedata.normalize("NFKC", text)
    figures = []
    for match in _FIGURE.finditer(text):
        before = text[max(0, match.start() - _CONTEXT_CHARS) : match.start()]
        labels = (
            re.search("([一-鿿ァ-ー]{2,}?)(?:[はがも]、?)?(?:約|計|およそ|少なくとも|合わせて)?$", before),
            re.match("(?:以上|余り)?[がをの]([一-鿿ァ-ー]{2,}|けが)", text[match.end() : match.end() + _CONTEXT_CHARS]),
        )
        figures += [(match[0], (match[1], label[1])) for label in labels if label]
    return figures
