"""Langfuse, for the operator's commands. No run waits for it, and no page reaches it."""
