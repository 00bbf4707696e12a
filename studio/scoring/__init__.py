"""Turns values into outcomes. Pure: no Django and no I/O."""
