"""Overload control: what callers share, how they take turns, and what is refused."""
