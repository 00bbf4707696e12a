"""Statistics. Pure: no Django and no I/O."""
