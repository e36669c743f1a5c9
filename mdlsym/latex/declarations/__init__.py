"""Read what is declared of symbols."""
