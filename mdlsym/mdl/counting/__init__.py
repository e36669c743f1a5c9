"""Count the sources in a recording, whose noise is seldom quite what (5) assumes."""
