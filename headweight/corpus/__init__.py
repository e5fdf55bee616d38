"""Analysed articles and their term statistics: blocks, frequencies, shards, postings and the ledger."""
