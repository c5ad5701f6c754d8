"""Runs that are stored, and so outlive a call, a process and a replica.

`runs.py` answers callers. Under it, `execution` carries runs out, and `storage` holds them. Only
`storage/records.py` can be imported without the `durable` extra.
"""
