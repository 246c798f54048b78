"""Summaries of a stored analysis: choosing frames and footage, and writing them to a folder."""
