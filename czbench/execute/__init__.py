"""Perturbing, fitting and predicting, in this process or in workers."""
