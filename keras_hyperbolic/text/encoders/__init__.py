"""From texts to unit vectors: a pretrained transformer, hashed subwords, or a user's function."""

ENGLISH = "hf://sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "hf://sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
"""The encoders that messages suggest."""
