"""Keeps the processes of a parallel run from writing one folder together."""

import fcntl
from contextlib import contextmanager


@contextmanager
def locked(folder):
    """Waits for the folder's lock, which is a file beside it. The folder need not exist."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f"{folder.name}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
