"""Clusters of documents and the words that name them, over vectors and word counts."""
