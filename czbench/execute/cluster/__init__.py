"""Running on Dask. Only this package imports it."""
