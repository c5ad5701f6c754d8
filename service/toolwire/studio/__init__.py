"""Studio: a web page that is a client of the HTTP API, and the few routes that only it needs."""
