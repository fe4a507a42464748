"""The command line. It only calls the Python API."""
