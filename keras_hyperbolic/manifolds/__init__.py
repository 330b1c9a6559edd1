"""The spaces."""
