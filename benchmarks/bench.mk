PEERS := .cache/bench/peers

.PHONY: bench lock-bench

bench: .venv/.dev $(PEERS)/.installed  ## Measure beside the peers. Needs Linux, two cores and Go.
	$(BIN)/python -m benchmarks $(ARGS)

lock-bench: .venv/.dev  ## Pin the peers in benchmarks/constraints.txt.
	$(BIN)/uv pip compile --quiet --python-version 3.11 --python-platform linux --group bench \
		--no-header --no-annotate --output-file benchmarks/constraints.txt

$(PEERS)/.installed: benchmarks/constraints.txt | .venv/.created
	$(BIN)/python -m venv --clear --without-pip $(PEERS)
	$(BIN)/python -m pip --python $(PEERS) install --quiet --disable-pip-version-check \
		--constraint benchmarks/constraints.txt --group bench
	@touch $@
