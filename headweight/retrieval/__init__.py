"""Retrieval of Ds, each article's most similar articles, and sums of term counts over it."""
