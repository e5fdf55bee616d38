"""Shared infrastructure with no domain logic: settings, errors, array helpers and numba's configuration."""
