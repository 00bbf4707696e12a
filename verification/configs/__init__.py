"""Runs as files and Python describe them: presets, manual traces and YAML."""
