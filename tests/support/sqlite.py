"""SQLite databases that already have their tables."""

import sqlite3
from contextlib import closing

from toolwire import App
from toolwire.testing import TestClient

_empty = sqlite3.connect(":memory:")


async def new_sqlite(file):
    """Returns its URL. Making the tables is half of a server's start, so it is done only once."""
    url = f"sqlite:///{file}"
    with closing(sqlite3.connect(file)) as database:
        if _empty.execute("SELECT 1 FROM sqlite_master").fetchall():
            _empty.backup(database)
        else:
            async with TestClient(App("empty"), database=url):
                pass
            database.backup(_empty)
    return url
