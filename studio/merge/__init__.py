"""Three-way merge of stored values. Pure: no Django and no I/O."""
