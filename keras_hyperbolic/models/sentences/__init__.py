"""Sentences that predict their neighbours (Dhingra et al. 2018, section 3.3)."""
