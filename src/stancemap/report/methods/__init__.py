"""The methods paragraph, built from the settings and the stage summaries of a study."""
