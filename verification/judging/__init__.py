"""What models are asked, and how their replies are read. Pure: no Django and no I/O."""
