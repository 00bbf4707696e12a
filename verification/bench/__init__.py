"""Trying fields on responses outside a run: the test bench, Test all, and drafts."""
