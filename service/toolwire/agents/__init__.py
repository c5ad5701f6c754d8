"""Agents: how they are declared, and the loop that runs them."""
