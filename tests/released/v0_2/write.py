"""Wrote sqlite.sql with the code of commit 29d89b0, the first that stores every field of a record.

It holds the same runs and calls as the databases of 790eadb. Never edit it, or run this again.
"""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.released.v0_1_790eadb.write import fill_and_kill

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        fill_and_kill(f"sqlite:///{folder}/runs.db")
        with closing(sqlite3.connect(f"{folder}/runs.db")) as database:
            Path(__file__).with_name("sqlite.sql").write_text("\n".join(database.iterdump()) + "\n")
