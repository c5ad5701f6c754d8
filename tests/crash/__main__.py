"""Kills, freezes and restarts real servers and databases under durable runs, and checks the runs.

The seed fixes the plans and the faults. Where each fault lands also depends on timing.
"""

import argparse
import asyncio
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from tests.crash import faults, report
from tests.crash.callers import Callers
from tests.crash.checks import check
from tests.crash.cluster import Cluster
from tests.crash.history import History
from tests.support.postgres import running_postgres

CALLERS = 6
# A run that has not ended this long after the last fault is stuck.
SETTLE_SECONDS = 120
# A round gives up after this long, and so much more for each fault.
LIMIT_SECONDS, LIMIT_SECONDS_A_FAULT = 360, 30


async def play_round(database, cluster, seed, count):
    """Returns the history of `count` faults on one cluster."""
    history = History()
    try:
        with closing(cluster):
            async with asyncio.timeout(LIMIT_SECONDS + LIMIT_SECONDS_A_FAULT * count):
                await asyncio.gather(*map(cluster.start, range(cluster.size)))
                await exercise(database, cluster, history, seed, count)
    except* (AssertionError, TimeoutError, subprocess.TimeoutExpired) as failures:
        for error in failures.exceptions:
            # A process that cannot start is reported with its whole log, whose end says why.
            reason = str(error)[-1000:] or "It reached its time limit."
            history.errors.append(f"The round broke off. {reason}")
    history.ledger = cluster.ledger.entries()
    return history


async def exercise(database, cluster, history, seed, count):
    def dice(purpose):
        return random.Random(f"{seed} {database} {purpose}")

    callers = Callers(cluster, history)
    async with asyncio.TaskGroup() as tasks:
        names = [f"caller{number + 1}" for number in range(CALLERS)]
        busy = [tasks.create_task(callers.keep_busy(dice(name), name)) for name in names]
        async for fault in faults.inject(cluster, dice("faults"), count):
            history.faults.append(fault)
            print(f"{database} {len(history.faults)}/{count}: {report.describe_fault(fault)}")
        callers.is_closing = True
        await asyncio.wait(busy, timeout=SETTLE_SECONDS)
        for task in busy:
            task.cancel()
    cluster.require_all_alive()
    await callers.read_back()


async def play_rounds(clusters, seed, total):
    """The rounds spend most of their time waiting, so they run side by side."""
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
    rounds = {}
    async with asyncio.TaskGroup() as tasks:
        for number, (database, cluster) in enumerate(clusters.items()):
            share = (total + number) // len(clusters)
            rounds[database] = tasks.create_task(play_round(database, cluster, seed, share))
    return {database: task.result() for database, task in rounds.items()}


def run(options, folder):
    """Returns whether every check passed."""
    with ExitStack() as stack:
        clusters = {}
        for database in (
            ["sqlite", "postgres"] if options.database == "both" else [options.database]
        ):
            (folder / database).mkdir()
            postgres = None
            if database == "postgres":
                postgres = stack.enter_context(running_postgres())
                stack.callback(shutil.copy, postgres.log_file, folder / database / "postgres.log")
            clusters[database] = Cluster(folder / database, postgres)
        histories = asyncio.run(play_rounds(clusters, options.seed, options.faults))

    is_clean = True
    for database, history in histories.items():
        findings = check(history)
        print(f"\n{database}", *report.summary(history, findings), sep="\n  ")
        report.save_evidence(folder / database, history, findings)
        is_clean &= not any(findings.values())
    return is_clean


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m tests.crash", description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: random")
    parser.add_argument("--faults", type=int, default=200, help="over all databases; default: 200")
    parser.add_argument("--database", choices=["sqlite", "postgres", "both"], default="both")
    parser.add_argument("--keep", action="store_true", help="keep the logs of a clean round too")
    options = parser.parse_args()
    if options.faults < (2 if options.database == "both" else 1):
        parser.error("--faults must be at least 1 for each database.")
    return options


def main():
    options, began = parse_options(), time.monotonic()
    sys.stdout.reconfigure(line_buffering=True)
    # No server may pick up a developer's settings, collector or proxy.
    for name in list(os.environ):
        if name.startswith(("TOOLWIRE_", "OTEL_", "DBOS_")) or name.lower().endswith("_proxy"):
            del os.environ[name]
    # Under root PostgreSQL is started by a fork, and gRPC's fork handlers can abort that child.
    os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
    folder = Path(tempfile.mkdtemp(prefix="toolwire-crash-"))
    again = f"--seed {options.seed} --faults {options.faults} --database {options.database}"
    print(f"Running {again}, with logs in {folder}")
    try:
        is_clean = run(options, folder)
    except (KeyboardInterrupt, asyncio.CancelledError):
        sys.exit(f"Interrupted. The logs are in {folder}")
    print(f"\n{'Clean' if is_clean else 'FAILED'} after {time.monotonic() - began:.0f} s: {again}")
    if not is_clean:
        sys.exit(f"The logs, the ledger and the events of the runs named are in {folder}")
    if not options.keep:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
