"""From texts to unit vectors: a pretrained transformer, hashed subwords, or a user's function."""
