"""Builders of Vega-Lite specifications, one module per section of the report."""
