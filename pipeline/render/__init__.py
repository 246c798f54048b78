"""Pictures, skims, the page and exports."""
