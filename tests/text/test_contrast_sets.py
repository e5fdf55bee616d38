import pytest

from headweight.text.contrast_sets import load_contrast_index


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("客が急増し売上は減少", [("急増", 0), ("減少", 1)]),
        ("客が増、売上は減", [("増", 0), ("減", 1)]),
        ("客の増加と前年を下回る売上", [("増加", 0), ("下回", 1)]),
        ("客が増加、増田氏は減価償却を説明", [("増加", 0)]),  # on the `not:` line
        ("𠮷田氏の客が増加、増築", [("増加", 0)]),  # 増 must end its compound
    ],
)
def test_a_set_matches_its_longest_words(text, expected):
    index = load_contrast_index()
    occurrences = index.find_occurrences(text)
    (contrast_set,) = (each for each in index.get_sets(occurrences) if each.name == "増/減")
    matches = contrast_set.select_matches(text, occurrences)
    assert [(text[slice(*match.span)], match.word.step) for match in matches] == expected


def test_a_vague_word_selects_no_set():
    index = load_contrast_index()
    assert "増/減" not in [each.name for each in index.get_sets(index.find_occurrences("前年を下回る"))]
