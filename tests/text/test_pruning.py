import random
import tempfile

import pytest

import headweight
from headweight.base.settings import TextSettings
from headweight.local import parallel
from headweight.text import tagger
from headweight.text.lexicon import Lexicon, load_lexicon
from headweight.text.normalize import normalize
from headweight.text.tagger import Tagger

ODD = ["", " ", "EOS", " 首相 が 1, 000 人に", "𠮷😀ヴァヷ", "経済産業省" * 300, "q7 " * 400]


def create_pruned_tagger(lexicon):
    made = Tagger(lexicon)
    made.prune()
    return made


@pytest.fixture(scope="module")
def texts(sample):
    """Real sentences, and shuffled ones, whose lattices have unlikely words and close costs."""
    sentences = normalize([sentence for article in sample for sentence in article["body"].split("。")])
    chance = random.Random(1)
    return [*ODD, *sentences, *("".join(chance.sample(text, len(text))) for text in sentences * 5)]


@pytest.mark.parametrize("user_words", ["", "経済産業省\n首相\n"])
def test_the_pruned_dictionary_gives_the_same_lines(texts, tmp_path, user_words):
    (words := tmp_path / "words.csv").write_text(user_words, encoding="utf-8")
    lexicon = load_lexicon(TextSettings(user_dictionary=str(words)))
    quick = create_pruned_tagger(lexicon)
    assert quick._parse.__self__.dictionary_info[0]["size"] < 756_264  # unidic-lite's entries
    assert quick.parse_texts(texts) == Tagger(lexicon).parse_texts(texts)


def test_a_full_disk_leaves_the_original_dictionary_in_use(monkeypatch):
    def fail(directory, mark):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(tagger, "write_pruned", fail)
    assert create_pruned_tagger(Lexicon()).parse_texts(ODD) == Tagger(Lexicon()).parse_texts(ODD)


def test_a_large_input_gives_the_same_rows_and_leaves_no_file(sample, monkeypatch, tmp_path):
    expected = headweight.keywords(sample, workers=1).table
    monkeypatch.setattr(parallel, "_MIN_BYTES_TO_PRUNE", 0)
    monkeypatch.setattr(parallel, "_can_fork", lambda: True)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert headweight.keywords(sample, workers=1).table == expected
    assert tagger.get_tagger(Lexicon())._is_pruned
    assert not list(tmp_path.iterdir())
