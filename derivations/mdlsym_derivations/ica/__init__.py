"""Derivations for "Performance Study for Complex Independent Component Analysis".

``model``, ``density`` and ``moments`` treat one source with a given density. ``sources``,
``fisher``, ``bias``, ``sinr`` and ``overdetermined`` treat mixtures of any sources, and
``mixtures`` puts generalised Gaussian ones into their results.
"""
