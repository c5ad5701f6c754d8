"""What is stored: runs, events, waits and conversations, in Toolwire's own tables."""
