"""For the authors of plugins: a package to start from, and checks that it must pass."""
