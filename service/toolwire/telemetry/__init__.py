"""Spans, logs and their export."""
