"""Between JSON and Python types: schemas, binding an input, and serialising an output."""
