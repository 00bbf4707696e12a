"""Karenina's checkpoints and template source, in both directions. Nothing in them is run."""
