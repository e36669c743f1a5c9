"""Judge each step of a document inside the theory that the document has set up so far."""
