"""The HTML report and its charts, drawn from the result tables."""
