"""Plumbing that knows nothing of geometry or of Keras."""
