"""From studies to the list of runs."""
