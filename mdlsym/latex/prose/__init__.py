"""Read the text between formulas: what it declares, and how it introduces a formula."""

from mdlsym.latex.prose.cues import Cue, cue_of
from mdlsym.latex.prose.sentences import Sentence, sentences, trailing_clause

__all__ = ["Cue", "Sentence", "cue_of", "sentences", "trailing_clause"]
