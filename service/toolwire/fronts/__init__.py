"""The transports. Each hands requests to `Api.dispatch`, and translates what comes back."""
