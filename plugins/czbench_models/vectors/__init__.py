"""Word vectors: training them, loading ready-made ones, and keeping both in the cache."""
