"""Decide a claim: search for a counterexample, then for a proof."""

from mdlsym.checks.decision import decide

__all__ = ["decide"]
