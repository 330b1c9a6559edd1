"""Tokenizers and pretrained encoders: from strings to tokens, and to features."""
