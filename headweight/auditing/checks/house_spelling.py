"""A word that the house file's `spellings` write otherwise. `house_rules.py` finds it, outside the risk model."""

from headweight.auditing.finding import Check

CHECK = Check(
    "house_spelling",
    lambda context: (),
    label={"ja": "社内表記", "en": "House spelling"},
    message={"ja": "「{text}」は、社内ルールの表記と違います", "en": "the house rules spell this otherwise: {text}"},
)
