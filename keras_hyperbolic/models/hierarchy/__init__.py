"""Nodes of a taxonomy, near their ancestors (Dhingra et al. 2018, section 3.1)."""
