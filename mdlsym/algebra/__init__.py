"""Normal forms of scalar and matrix expressions."""
