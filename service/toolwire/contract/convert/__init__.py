"""Between a contract's messages and JSON, at each call."""
