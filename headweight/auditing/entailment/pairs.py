"""A premise and a claim as the model's tokens, with where each token came from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Regex, Tokenizer, normalizers

from headweight.auditing.context_builder import MAX_HEADLINE_LENGTH
from headweight.auditing.entailment.premise import normalize_input, select_premise
from headweight.base.arrays import Array

_MAX_TOKENS = 510


class Pair(NamedTuple):
    tokens: list[int]
    segments: list[int]
    claim: Array  # the indices of the claim's tokens
    spans: Array  # the start and end of each of them in the claim
    sentence: Array  # for every token, its sentence of the body, or -1
    likeness: Array  # claim's tokens by all tokens: the share of their characters that both have; 0 outside the premise
    in_body: Array  # for the claim's tokens, whether the whole body has each as written, and all of its characters


def configure_tokenizer(tokenizer: Tokenizer) -> Tokenizer:
    """It then reads full-width digits and spaces as plain ones, and its offsets are still those of what was written."""
    normalization_steps = [tokenizer.normalizer] if tokenizer.normalizer else []
    spaces = normalizers.Replace(Regex(r"\s+"), " ")
    commas = normalizers.Replace(Regex(r"(?<=\d),(?=\d{3})"), "")
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), spaces, commas, *normalization_steps])
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    return tokenizer


def encode_pair(tokenizer: Tokenizer, claim: str, sentences: Sequence[str]) -> Pair:
    claim = claim[:MAX_HEADLINE_LENGTH]
    clauses = select_premise(claim, sentences)
    premise = "".join(clause.text for clause in clauses)
    encoding = tokenizer.encode(premise, claim)
    offsets = np.array(encoding.offsets)
    sides = np.array([-1 if side is None else side for side in encoding.sequence_ids])
    in_claim = np.flatnonzero(sides == 1)
    in_premise = np.flatnonzero(sides == 0)

    sentence = np.full(len(sides), -1)
    by_character = np.repeat([clause.sentence for clause in clauses], [len(clause.text) for clause in clauses])
    sentence[in_premise] = by_character[offsets[in_premise, 1] - 1]

    claimed = [normalize_input(claim[start:end]) for start, end in offsets[in_claim]]
    stated = [set(premise[start:end].strip()) for start, end in offsets[in_premise]]
    likeness = np.zeros((len(in_claim), len(sides)), np.float32)
    for row, claim_characters in enumerate(map(set, claimed)):
        likeness[row, in_premise] = [
            2 * len(claim_characters & premise_characters) / (len(claim_characters) + len(premise_characters) or 1)
            for premise_characters in stated
        ]

    body = normalize_input("".join(sentences))
    in_body = np.array([(text in body, all(c in body for c in text)) for text in claimed], np.float32)
    return Pair(encoding.ids, encoding.type_ids, in_claim, offsets[in_claim], sentence, likeness, in_body)
