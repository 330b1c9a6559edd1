"""Words, near those that they occur with (Dhingra et al. 2018, section 3.2)."""
