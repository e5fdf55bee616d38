"""Japanese linguistics: normalization, sentences, terms, numbers, modality and word lists."""
