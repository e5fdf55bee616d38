"""Score sentence boundaries on the cases of ja-senter-benchmark, beside whichever peers are installed.

Usage: python benchmarks/sentence_boundaries.py DIRECTORY
"""

import argparse
import json
from collections.abc import Callable, Iterable
from functools import partial
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path

from headweight.text.sentences import split_sentences

Splitter = Callable[[str], Iterable[str]]
Case = tuple[str, list[str]]

NEWS_CASES = [
    ["市長は「増税はしない。約束する」と述べた。"],
    ["彼は「『行く。』と聞いた（本当か？）」と語った。"],
    ["「未完の引用。", "次の文だ。", "さらに続く。"],
    ["成長率は３．５％だった．", "来年は下がる．"],
    ["本当か！？", "驚いた。"],
    ["本当か!?", "驚いた!"],
    ["モーニング娘。が新曲を出した。"],
    ["Yahoo!ニュースが報じた。"],
    ["東京　大阪で雨が降った。", "午後は晴れの見込み"],
    ["経済産\n業省が発表した。"],
]


def load_splitters() -> dict[str, Splitter]:
    found: dict[str, Splitter] = {"headweight": lambda text: [text[start:end] for start, end in split_sentences(text)]}
    if find_spec("fast_bunkai"):
        from fast_bunkai import FastBunkai

        found["fast-bunkai"] = FastBunkai()
    if find_spec("ja_sentence_segmenter"):
        from ja_sentence_segmenter.common.pipeline import make_pipeline
        from ja_sentence_segmenter.concatenate.simple_concatenator import concatenate_matching
        from ja_sentence_segmenter.split.simple_splitter import split_newline, split_punctuation

        join = partial(
            concatenate_matching, former_matching_rule=r"^(?P<result>.+[の、])$", remove_former_matched=False
        )
        split = partial(split_punctuation, punctuations="。!?！？．")
        found["ja-sentence-segmenter"] = make_pipeline(split_newline, join, split)
    if find_spec("hasami"):
        from hasami import segment_sentences

        found["hasami"] = segment_sentences
    if find_spec("pysbd"):
        from pysbd import Segmenter

        found["pysbd"] = Segmenter(language="ja", clean=False).segment
    return found


def find_boundaries(sentences: Iterable[str]) -> set[int]:
    """Return the offsets between sentences, counted in non-space characters so that trimming does not matter."""
    ends = list(accumulate(len("".join(sentence.split())) for sentence in sentences))
    return set(ends) - {0, *ends[-1:]}


def format_f1(split: Splitter, cases: list[Case]) -> str:
    pairs = [(find_boundaries(split(text)), find_boundaries(sentences)) for text, sentences in cases]
    total = sum(len(found) + len(expected) for found, expected in pairs)
    hits = sum(len(found & expected) for found, expected in pairs)
    if not any(expected for _, expected in pairs):
        return f"{total} false"
    return f"{2 * hits / total:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="holds JSON Lines files of `input` and `output`")
    paths = sorted(parser.parse_args().directory.glob("*.jsonl"))
    if not paths:
        parser.error("the directory holds no .jsonl file")
    groups: dict[str, list[Case]] = {}
    for path in paths:
        rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
        groups[path.stem] = [(row["input"], row["output"]) for row in rows]
    groups["all"] = [case for cases in groups.values() for case in cases]

    print("| Splitter |", " | ".join(groups), "| news cases |")
    print("|---" * (len(groups) + 2) + "|")
    for name, split in load_splitters().items():
        passed = sum(find_boundaries(split("".join(case))) == find_boundaries(case) for case in NEWS_CASES)
        scores = " | ".join(format_f1(split, cases) for cases in groups.values())
        print(f"| {name} | {scores} | {passed} of {len(NEWS_CASES)} |")


if __name__ == "__main__":
    main()
