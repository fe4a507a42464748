"""The training loop that every neural model shares."""
