"""Tools that are ready to attach, and the demo app."""
