"""`make soak`, on Linux: a long mix of calls and runs, and then the worst that a caller can do."""

import argparse
import asyncio
import sys

from tests.soak import hostile, mix

TIME_LIMIT = 3600

parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
parser.add_argument("only", nargs="*", help=f"parts to run: mix, {', '.join(hostile.TRIALS)}")


async def main(only):
    passed = await mix.soak() if "mix" in only or not only else True
    for scale in (1, 10) if only != ["mix"] else ():
        passed &= await hostile.soak(scale, only)
    return passed


sys.exit(0 if asyncio.run(asyncio.wait_for(main(parser.parse_args().only), TIME_LIMIT)) else 1)
