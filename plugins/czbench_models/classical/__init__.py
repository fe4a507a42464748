"""Linear classifiers on word and character n-grams."""
