"""Selections, summaries and skim plans. Nothing here reads a pixel."""
