"""Tables as users keep them: reading each format, and finding the columns that matter."""
