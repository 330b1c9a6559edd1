"""Places texts in a taxonomy: a pretrained encoder, the evidence of the tree, and a head."""
