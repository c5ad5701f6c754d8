"""What callers can ask for, and the one dispatch that answers. No transport is known here."""
