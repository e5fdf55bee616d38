"""A headline longer than the house file's `max_length`. `house_rules.py` finds it, outside the risk model."""

from headweight.auditing.finding import Check

CHECK = Check(
    "house_length",
    lambda context: (),
    label={"ja": "字数超過", "en": "Too long"},
    message={"ja": "「{text}」の分だけ、字数の上限を超えています", "en": "over the house length limit by: {text}"},
)
