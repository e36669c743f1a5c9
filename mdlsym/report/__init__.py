"""Show verdicts: in a terminal, as JSON, as Markdown and as a web page."""
