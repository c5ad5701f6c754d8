"""Tools: how they are declared, checked, bound, injected and called."""
