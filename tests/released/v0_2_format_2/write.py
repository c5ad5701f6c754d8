"""Wrote the databases in this folder with the code of commit 2954aaa, in format 2.

They hold the same runs and calls as those of 790eadb. Never edit them, or run this again.
"""

import os
import re
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from tests.released.v0_1_790eadb.write import fill_and_kill
from tests.support.postgres import running_postgres

FOLDER = Path(__file__).parent
SECRET_KEY = "dGhlIGtleSBvZiB0aGUgZm9ybWF0IDIgZml4dHVyZXM="

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, running_postgres() as postgres:
        os.environ["TOOLWIRE_SECRET_KEY"] = SECRET_KEY
        fill_and_kill(f"sqlite:///{folder}/runs.db")
        with closing(sqlite3.connect(f"{folder}/runs.db")) as database:
            (FOLDER / "sqlite.sql").write_text("\n".join(database.iterdump()) + "\n")
        fill_and_kill(url := postgres.new_database())
        command = ["pg_dump", "--inserts", "--no-owner", "--no-privileges", url]
        dump = subprocess.check_output(command, text=True)
        (FOLDER / "postgresql.sql").write_text(re.sub(r"(?m)^(--.*|\\.*|)\n", "", dump))
