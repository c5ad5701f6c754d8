"""Services: what makes them, whether they can all be built, and how long they live."""
