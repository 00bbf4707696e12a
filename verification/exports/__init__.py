"""A run's results as files, at flat memory."""
