# TypeScript and Java generate their stubs when they are built. Python's and Go's are committed.

.PHONY: require-go

# Without Go, `make generate` leaves the Go stubs alone, and the check would pass on stale ones.
check-generated: require-go

require-go:
	@command -v go >/dev/null || { echo "Checking the Go stubs needs Go on PATH."; exit 1; }
