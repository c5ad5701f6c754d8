"""`python -m benchmarks [SECTION ...] [--rounds N] [--write]`, which `make bench` runs."""

import argparse
import os
import platform
import re
import resource
import sys
import textwrap
import time
from importlib import metadata
from pathlib import Path

from benchmarks.processes import LOAD_CORE, PEERS_PYTHON, ROOT, SERVER_CORE, BenchmarkError, driver
from benchmarks.sections import SECTIONS

_PAGE = ROOT / "benchmarks/README.md"
_BEGIN, _END = "<!-- begin figures -->", "<!-- end figures -->"
_OURS = ("toolwire", "grpcio", "ngh2", "pydantic", "uvloop", "aiohttp")
_THEIRS = ("mcp", "fastmcp", "fastapi", "uvicorn", "pydantic-ai-slim", "openai-agents", "openai")


def main() -> None:
    arguments = _arguments()
    if LOAD_CORE == SERVER_CORE:
        raise BenchmarkError("The benchmark needs two cores.")
    if not PEERS_PYTHON.exists():
        raise BenchmarkError("The peers are not installed. Run make bench.")
    parts, began = [_setting()], time.monotonic()
    print(parts[0], flush=True)
    driver()
    os.sched_setaffinity(0, {LOAD_CORE})
    # A thousand runs hold a thousand sockets, and the usual soft limit is 1,024.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    options = {"rounds": arguments.rounds} if arguments.rounds else {}
    targets = []
    for name in arguments.sections or SECTIONS:
        report = SECTIONS[name](**options)
        targets += [measure for measure in report.measures if measure.has_target]
        parts.append(report.markdown(with_targets=False))
        print(f"\n{report.markdown(with_targets=True)}", flush=True)
    met = sum(target.is_met for target in targets)
    print(f"\n{met} of {len(targets)} targets met, in {time.monotonic() - began:.0f} s.")

    if arguments.write:
        before, rest = _PAGE.read_text().split(_BEGIN)
        _PAGE.write_text("\n\n".join([before + _BEGIN, *parts, _END + rest.split(_END)[1]]))


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--rounds", type=int, help="in place of each section's own number")
    parser.add_argument("--write", action="store_true", help=f"put the figures in {_PAGE.name}")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]!r}. Choose from {', '.join(SECTIONS)}.")
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds must be 1 or more.")
    if arguments.write and (arguments.sections or arguments.rounds):
        parser.error("--write needs the whole run, with no section named and no --rounds.")
    return arguments


def _setting() -> str:
    cpus = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    site = [str(path) for path in PEERS_PYTHON.parents[1].glob("lib/*/site-packages")]
    theirs = {found.name.lower(): found.version for found in metadata.distributions(path=site)}
    versions = [f"{name} {metadata.version(name)}" for name in _OURS]
    versions += [f"{name} {theirs[name]}" for name in _THEIRS]
    text = (
        f"Measured on {os.cpu_count()} cores of {cpus[0] if cpus else platform.machine()} with "
        f"{gib:.0f} GiB, under Linux, with a load average of {os.getloadavg()[0]:.1f} at the "
        f"start. Python {platform.python_version()}, {', '.join(versions)}."
    )
    return textwrap.fill(text, 100, break_on_hyphens=False)


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(f"error: {error}")
