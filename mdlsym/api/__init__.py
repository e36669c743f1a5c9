"""The functions that users call from Python, as ``mdlsym`` exports them."""

import mdlsym.report  # noqa: F401  (it teaches verdicts to display themselves)
