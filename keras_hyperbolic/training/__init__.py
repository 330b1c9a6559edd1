"""The one path from an input to a saved run."""
