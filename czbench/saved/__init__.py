"""Training a model to keep, and using it later."""
