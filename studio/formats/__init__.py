"""Reading and writing files. Pure: callers open the streams."""
