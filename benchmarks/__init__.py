"""Toolwire measured beside its peers. README.md gives the method."""
