"""The user's own language model: a client for its endpoint, the prompts, and the validation of every answer."""
