"""A sample corpus: 38 fictional, model-written articles in twelve stories. Its towns, firms and people are invented.

Three headlines are wrong on purpose:

- `fire-2` says 5人 where the body says 4人.
- `rail-3` names 猪名代市, which the body lacks.
- `hospital-3` has a headline that belongs to the `birdflu` story.

`flood-3` is right: its headline writes 約1.2万人 for the body's 1万2000人.
The `bathhouse` and `island` stories are features, whose first sentence is not a summary.
"""

from pathlib import Path

SAMPLE = Path(__file__).with_name("articles.jsonl")
