"""Decides which of the checks' suggestions are offered, and aligns each finding's mark with token boundaries.

A suggestion is offered only if the suggestion model rates it as likely, its words come from the evidence sentence, it
is well formed in the headline, and the corrected headline passes the audit.
"""

import re

from headweight.auditing.finding import Finding, Span
from headweight.auditing.pairs import PairFeatures
from headweight.auditing.reaudit import Statement, check_corrections
from headweight.auditing.risk import is_likely_suggestion
from headweight.auditing.verdicts import AuditModels
from headweight.base.settings import HeadlineSettings
from headweight.text.folding import fold_strings
from headweight.text.morphemes import Morpheme, find_covering_morphemes

_NUMERAL = re.compile("[0-9０-９.．,，万億憶兆千百十]{2}")
_HIRAGANA = re.compile("[ぁ-ん]")
_KANJI_BEFORE_KANA = re.compile("[一-鿿][ぁ-ん]")
_WORD = re.compile("[^ぁ-ん、。()]+")
_INFLECTED_FORMS = ("未然形", "連用形", "仮定形", "語幹")


def verify_suggestions(
    pairs: PairFeatures,
    statements: list[Statement],
    findings: list[list[Finding]],
    models: AuditModels,
    settings: HeadlineSettings,
) -> list[list[Finding]]:
    """Return the reported `findings` of each of `statements`, with only the suggestions that may be offered."""
    validated = [
        [_validate_finding(finding, text, pairs.bodies.originals[article], models) for finding in each]
        for (article, text), each in zip(statements, findings, strict=True)
    ]
    rows = [row for row, each in enumerate(validated) if any(finding.suggestion for finding in each)]
    corrections = [
        Statement(statements[row].article, apply_suggestions(statements[row].text, validated[row])) for row in rows
    ]
    for row, passes in zip(rows, check_corrections(pairs, corrections, models, settings), strict=True):
        if not passes:
            validated[row] = [finding._replace(suggestion=None) for finding in validated[row]]
    return validated


def apply_suggestions(text: str, findings: list[Finding]) -> str:
    """Return `text` with the suggestions of `findings` applied. Findings with suggestions must not overlap."""
    for finding in sorted(findings, key=lambda finding: -finding.start):
        if finding.suggestion:
            text = text[: finding.start] + finding.suggestion + text[finding.end :]
    return text


def _validate_finding(finding: Finding, text: str, body: str, models: AuditModels) -> Finding:
    """Widen the mark to whole tokens, and remove a suggestion that fails a test other than the second audit."""
    if finding.mark is None:
        return finding._replace(suggestion=None)
    mark, morphemes = find_covering_morphemes(body, finding.mark, models.lexicon)
    is_valid = (
        finding.suggestion
        and is_likely_suggestion(finding, models.risk)
        and _is_from_evidence(finding, text, body)
        and _is_well_formed(finding, text, body, mark, morphemes)
    )
    suggestion = "".join(finding.suggestion.splitlines()) if finding.suggestion and is_valid else None
    return finding._replace(suggestion=suggestion, mark=mark)


def _is_from_evidence(finding: Finding, text: str, body: str) -> bool:
    """Return whether the suggestion has only words of the evidence, or only reorders the marked part of `text`."""
    suggestion, evidence = fold_strings([finding.suggestion or "", body[finding.evidence_start : finding.evidence_end]])
    is_rearranged = sorted(finding.suggestion or "") == sorted(text[finding.start : finding.end])
    return is_rearranged or all(word in evidence for word in _WORD.findall(suggestion))


def _is_well_formed(finding: Finding, text: str, body: str, mark: Span, morphemes: list[Morpheme]) -> bool:
    """Return whether the suggestion is whole words in the corrected `text`. `morphemes` are those of `mark`."""
    assert finding.mark is not None
    assert finding.suggestion is not None
    corrected = apply_suggestions(text, [finding])
    start, end = finding.start, finding.start + len(finding.suggestion)
    drops_unit = text[finding.end - 1].isdigit() != finding.suggestion[-1].isdigit()
    if drops_unit or any(_NUMERAL.match(corrected, index - 1) for index in (start, end) if index):
        return False
    if finding.suggestion != body[slice(*finding.mark)]:
        return True  # It rearranges the headline's own words.
    # The rest of a token that the suggestion cuts must be in the headline: 誤 needs the っ of 誤った.
    prefix, suffix = body[mark[0] : finding.mark[0]], body[finding.mark[1] : mark[1]]
    if morphemes and morphemes[-1].form.startswith(_INFLECTED_FORMS):
        suffix = body[finding.mark[1] : mark[1] + 1]
    ends_in_particle = bool(morphemes) and morphemes[-1].major == "助詞" and corrected[end - 1] != text[finding.end - 1]
    # A noun can replace a verb only at the end of a clause: 心拍数が下がると, but not 心拍数が上昇と.
    drops_verb = _HIRAGANA.match(text, finding.end - 1) and _KANJI_BEFORE_KANA.match(corrected, end - 1)
    return (
        not drops_verb
        and corrected.endswith(prefix, 0, start)
        and corrected.startswith(suffix, end)
        and not ends_in_particle
    )
