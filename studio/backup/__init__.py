"""All of an installation's data as one file, the same for SQLite and PostgreSQL.

The file is gzipped JSON, a value a line. A header has the format's version and the migrations that
had been applied. Each table is an object that names its columns, then a list for each row. The last
line counts the rows. A restore builds the schema that the header names, fills it, and migrates on
from there, so an old backup reaches a new release just as an old database does.
"""

FORMAT = "benchmark-studio-backup"
VERSION = 1
