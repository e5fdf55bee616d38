"""The stages of a refresh."""
