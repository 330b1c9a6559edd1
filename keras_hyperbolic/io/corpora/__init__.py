"""The readers of corpora, one a file. `io.documents` chooses among them."""
