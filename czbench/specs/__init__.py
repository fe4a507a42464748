"""From the text that a user types to configured plugins."""
