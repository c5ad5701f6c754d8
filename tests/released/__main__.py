"""Extends the record at a release: `.venv/bin/python -m tests.released`.

It writes nothing if a recorded name or a part of the protos is gone or narrower.
"""

import asyncio
import re
import subprocess
import sys
from pathlib import Path

from tests.released import interface
from tests.released.compare import losses
from tests.support import ROOT
from tests.support.typed import BUF

IMAGE = Path(__file__).with_name("protos.binpb")


def documented_routes():
    text = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    return re.findall(r"`((?:GET|POST|PUT|PATCH|DELETE) /v1/[^`?\s]*)`", text)


def wire_losses(protos, image=IMAGE):
    """What `make lint` reports. buf's default category, FILE, is its strictest."""
    command = [BUF, "breaking", protos, "--against", image]
    result = subprocess.run(command, capture_output=True, text=True)
    return (result.stdout + result.stderr).splitlines() if result.returncode else []


async def extend(record=interface.RECORD, image=IMAGE, protos=ROOT / "protos"):
    """Returns the losses that stopped it."""
    old = interface.read(record)
    new = await interface.describe({*interface.routes_in(old), *documented_routes()})
    if lost := losses(old, new) + wire_losses(protos, image):
        return lost
    # The docs may quote another service's route.
    served = {n: f for n, f in new.items() if not f.get("answer", "").endswith("NO_SUCH_ROUTE")}
    interface.write(served, record)
    subprocess.run([BUF, "build", protos, "--exclude-source-info", "-o", image], check=True)
    return []


if __name__ == "__main__":
    if lost := asyncio.run(extend()):
        sys.exit("\n  ".join(["Nothing was written. Restore what was released:", *lost]))
    print("The record is up to date. Read its diff before you commit it.")
