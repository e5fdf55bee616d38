"""The graph of steps that rebuilds every shipped model and the manual's accuracy tables. See docs/training.md."""
