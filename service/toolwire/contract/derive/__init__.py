"""From an app's Python types to its contract."""
