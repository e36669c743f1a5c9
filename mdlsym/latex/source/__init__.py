"""Read a document's files as TeX or Markdown prints them."""
