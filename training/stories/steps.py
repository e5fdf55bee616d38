"""The steps of `links.json`."""

from training.graph import Step

STEPS = [
    Step("link-model", "Fit links.json", "training.stories.fit:fit_model", needs=("corpora",)),
    Step(
        "story-table",
        "Measure stories against clustering by tf-idf cosine",
        "training.stories.evaluate:write_story_table",
        needs=("link-model",),
    ),
]
