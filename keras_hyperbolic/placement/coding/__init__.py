"""Codes records into a taxonomy's classes, from the classes' own texts and from any examples."""
