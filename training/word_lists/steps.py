"""The step that rebuilds the word lists."""

from training.graph import Step

STEPS = [
    Step(
        "word-lists",
        "Rebuild the lists of synonyms, municipalities and readings from their dictionaries",
        "training.word_lists.build:write_word_lists",
        default=False,
    )
]
