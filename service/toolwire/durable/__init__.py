"""Runs that are stored, and so outlive a call, a process and a replica.

DBOS checkpoints each model turn and tool call, and hands a dead replica's runs to another.
Toolwire's own tables hold what callers read and write: runs, events, waits and conversations.

Start at `runs.py` for the caller's side, and at `execution.py` for a run's. Only `records.py`
can be imported without the `durable` extra.
"""
