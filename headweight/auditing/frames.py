"""The frame of a number is the text around it that says what it numbers: J2, 台風13号, 2014W杯."""

import re

from headweight.auditing.context import AuditContext
from headweight.text.quantities import NumericMention

_NAME_BEFORE = re.compile("(?:[ァ-ー一-鿿a-z]{2}|(?<![a-z0-9])[a-z])[-.]?第?$")
_LETTER_BEFORE = re.compile("[a-z][-.]?$")
_SUFFIX_LENGTH = 3


def is_designation(context: AuditContext, mention: NumericMention) -> bool:
    """Return whether the headline's `mention` is part of a name, such as PS3 or ベスト8, and counts nothing."""
    start, amount = mention.span[0], mention.amount
    if _LETTER_BEFORE.search(context.line, max(start - 2, 0), start):
        return True
    return bool(_get_preceding_name(context, mention)) and (amount.family is None or amount.unit == "号")


def find_siblings(
    context: AuditContext, mention: NumericMention, in_body: list[NumericMention]
) -> list[NumericMention]:
    """Return those of the numbers `in_body` that have another value than the headline's `mention` but its frame."""
    text = context.body.text
    prefix = _get_preceding_name(context, mention)
    end = mention.span[0] + len(mention.numeral)
    suffix = context.line[end : end + _SUFFIX_LENGTH + 1].replace(" ", "").replace("・", "")[:_SUFFIX_LENGTH]
    is_distinctive = len(suffix) == _SUFFIX_LENGTH and sum(not "ぁ" <= character <= "ん" for character in suffix) > 1
    if not (prefix or is_distinctive):
        return []
    return [
        other
        for other in in_body
        if other.amount.value != mention.amount.value
        and (
            (prefix and text.endswith((prefix, f"{prefix}第"), 0, other.span[0]) and _has_like_unit(mention, other))
            or (is_distinctive and text.startswith(suffix, other.span[0] + len(other.numeral)))
        )
    ]


def _get_preceding_name(context: AuditContext, mention: NumericMention) -> str:
    start = mention.span[0]
    name = _NAME_BEFORE.search(context.line, max(start - 4, 0), start)
    return name[0].removesuffix("第") if name else ""


def _has_like_unit(mention: NumericMention, other: NumericMention) -> bool:
    """Return False for numbers such as 死者3人 and 死者5割, which share only their prefix."""
    is_bare = mention.span[1] - mention.span[0] == len(mention.numeral)
    is_unlisted = mention.amount.family is None and (other.amount.family is None or is_bare)
    return mention.amount.unit == other.amount.unit or is_unlisted
