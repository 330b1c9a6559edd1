"""All that reads what an earlier release stored, and brings it into the present form."""
