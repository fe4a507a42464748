"""From stored runs to rows and tables."""
