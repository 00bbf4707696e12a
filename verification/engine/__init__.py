"""Leases trials, makes their calls, and stores what comes back."""
