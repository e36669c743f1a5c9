"""Generated closed forms."""
