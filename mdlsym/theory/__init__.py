"""What is in force at a place in a document, and what follows from it."""
