"""Words and documents, jointly on the sphere (Meng et al. 2019)."""
