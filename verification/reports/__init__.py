"""Reads runs back: totals, rows and single results."""
