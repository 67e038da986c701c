"""The mechanisms of a series: its clock, baseline, hidden drivers and delayed effects."""
