"""What the entailment model is tuned on: labelled pairs, published headlines, and slips made by rule."""

import random
import re
import zlib
from difflib import SequenceMatcher
from itertools import combinations, groupby
from typing import Any, NamedTuple

import numpy as np

from headweight.auditing.entailment.premise import normalize_input
from headweight.text.lexicon import Lexicon
from headweight.text.sentences import split_sentences
from headweight.text.tagger import create_mecab
from training.corpora import Row

FIGURE = re.compile(r"(?<![\d.,万億兆])(\d[\d.,万億兆]*)([^\d\sぁ-ん、。()「」.,万億兆・-])")
OPENING = 600


class Example(NamedTuple):
    id: str
    headline: str
    sentences: list[str]
    is_wrong: np.ndarray  # which characters are wrong


def is_development(article_id: str) -> bool:
    """A fifth of the training articles is left for weighing the model against the checks."""
    return zlib.crc32(article_id.encode()) % 5 == 0


def make_example(article: Row, headline: str, faithful: str | None = None) -> Example:
    is_wrong = np.zeros(len(headline), bool)
    for change, _, _, start, end in SequenceMatcher(None, faithful or headline, headline, False).get_opcodes():
        if change != "equal":
            # What was dropped shows at the character before it.
            is_wrong[start if end > start else max(start - 1, 0) : max(end, 1)] = True
    body = article["body"]
    return Example(article["id"], headline, [body[start:end] for start, end in split_sentences(body)], is_wrong)


def generate_error(tagger: Any, headline: str, body: str, rng: random.Random) -> str | None:
    """Swap two names, or replace a name or a number by another of the body's: the errors that are hardest to see."""
    line, opening = normalize_input(headline), normalize_input(body[:OPENING])
    headline_names, body_names = _find_names(tagger, line), _find_names(tagger, opening)
    headline_names = [(name, name_type) for name, name_type in headline_names if line.count(name) == 1]
    swaps = [
        line.replace(first, "\0").replace(second, first).replace("\0", second)
        for (first, name_type), (second, other_type) in combinations(headline_names, 2)
        if name_type == other_type and not re.search(f"{re.escape(first)}.?[・と、や対-]?{re.escape(second)}", line)
    ]
    names = [
        line.replace(name, other)
        for name, name_type in headline_names
        for other, other_type in body_names
        if name_type == other_type and name in opening and other not in line and not set(name) & set(other)
        if not _are_adjacent(name, other, opening)
    ]
    numbers = [
        line[: figure.start()] + other + line[figure.end(1) :]
        for figure in FIGURE.finditer(line)
        for other, unit in FIGURE.findall(opening)
        if unit == figure[2] and other[:2] != figure[1][:2] and other not in line
    ]
    kinds = [kind for kind in (swaps, swaps, names, numbers) if kind]
    return rng.choice(rng.choice(kinds)) if kinds else None


def _are_adjacent(one: str, other: str, text: str) -> bool:
    """As in 大阪府堺市 or 山田太郎, where either name would be right."""
    return any(re.search("[^ぁ-ん、]{0,4}".join(map(re.escape, names)), text) for names in ((one, other), (other, one)))


def _find_names(tagger: Any, text: str) -> list[tuple[str, str]]:
    """Proper nouns that stand alone or open a name, with their sort: surname, country, place and so on."""
    words = [line.split("\t") for line in tagger.parse(text).splitlines()]
    runs = [list(run) for proper, run in groupby(words, lambda word: word[1] == "固有名詞") if proper]
    return [(run[0][0], run[0][2]) for run in runs if len(run[0][0]) > 1]


def build_groups(labels: list[Row], published: list[Row]) -> list[list[Example]]:
    """Grouped by article, as near-identical headlines teach most in one step."""
    tagger = create_mecab(Lexicon(), "-F", r"%m\t%f[1]\t%f[2]%f[3]\n", "-U", r"%m\t\t\n", "-E", "")
    rng = random.Random(0)
    groups = []
    for label in labels:
        faithful = label["faithful"]
        groups.append([make_example(label, faithful), make_example(label, label["wrong"], faithful)])
        if made := generate_error(tagger, faithful, label["body"], rng):
            groups[-1].append(make_example(label, made, normalize_input(faithful)))
    groups += [[make_example(article, article["headline"])] for article in published]
    return [group for group in groups if not is_development(group[0].id)]
