"""Words that the entailment model finds unsupported, where no other check says why. See `entailment/`."""

from headweight.auditing.finding import MEANING, Check

CHECK = Check(
    MEANING,
    lambda case: (),
    label={"ja": "意味の食い違い", "en": "Meaning differs"},
    message={
        "ja": "「{text}」は、本文の内容と食い違うようです",
        "en": "「{text}」 does not seem to be what the body says",
    },
)
