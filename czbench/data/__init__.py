"""Finding, loading and splitting corpora."""
