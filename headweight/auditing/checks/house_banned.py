"""A word on the house file's `banned` list. `house_rules.py` finds it, outside the risk model."""

from headweight.auditing.finding import Check

CHECK = Check(
    "house_banned",
    lambda context: (),
    label={"ja": "使わない語", "en": "Banned word"},
    message={"ja": "「{text}」は、社内ルールで使わない語です", "en": "the house rules ban this word: {text}"},
)
