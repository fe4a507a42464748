"""Networks over words, which are trained from scratch."""
