"""The functions that users call from Python, as ``mdlsym`` exports them."""
