"""Read a document's files as TeX or Markdown prints them."""

from mdlsym.latex.source.events import MacroUse, Passage, Source, Text
from mdlsym.latex.source.reading import read_source, read_text_source

__all__ = ["MacroUse", "Passage", "Source", "Text", "read_source", "read_text_source"]
