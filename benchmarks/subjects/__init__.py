"""The servers that run in Toolwire's environment."""
