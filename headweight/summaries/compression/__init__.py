"""Digests and alerts: lines that are made by deleting phrases from an article's sentences.

The data flows through `sentence_scores`, `asides`, `phrases`, `dependencies`, `deletions`, `subtrees`, `selection` and
`rendering`. `digests` runs those stages, and `review` audits the result. `constraints` and `endings` hold the rules.
"""
