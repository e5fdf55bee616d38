"""Headline identification: features of a headline and body pair, the model over them, ranking and assignment."""
