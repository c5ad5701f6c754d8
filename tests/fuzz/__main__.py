"""Fuzzes one target until an input raises or is slow, or the time is up."""

import argparse
import importlib
import os
import random
import sys
import time
from pathlib import Path

import atheris

from tests.fuzz import TARGETS, expand

# What any input may take, however short, unless its target says otherwise.
BASE_SECONDS = 0.05


def cpu_seconds(target, data):
    start = time.process_time()
    target.check(data)
    return time.process_time() - start


def mutate(data, max_size, seed):
    """Now and then repeats a piece, since libFuzzer would seldom write the marks by chance."""
    dice = random.Random(seed)
    if not data or dice.random() > 0.02:
        return atheris.Mutate(data, max_size)
    start = dice.randrange(len(data))
    end = start + dice.randint(1, dice.choice([1, 4, 16, 200]))
    return (b"%b<9<%b>>%b" % (data[:start], data[start:end], data[end:]))[:max_size]


def fuzz(target, seconds, arguments):
    inputs = 0

    def try_one(short):
        nonlocal inputs
        inputs += 1
        data = expand(short, target.MAX_BYTES)
        budget = getattr(target, "BASE_SECONDS", BASE_SECONDS)
        budget += target.SECONDS * len(data) / target.MAX_BYTES
        # An import or a garbage collection can slow one try, but not three.
        if all((spent := cpu_seconds(target, data)) > budget for _ in range(3)):
            raise TimeoutError(f"{len(data):,} bytes took {spent:.2f} s, of {budget:.2f} allowed.")
        if time.process_time() > seconds:
            print(f"No finding in {inputs:,} inputs and {seconds} s of CPU.", flush=True)
            os._exit(0)  # libFuzzer's own limit goes by the clock, and it calls an exit a crash.

    atheris.Setup([sys.argv[0], *arguments], try_one, custom_mutator=mutate)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=int, default=600, help="of CPU time; 600 by default")
    parser.add_argument("--replay", metavar="FILE", help="try only this input, such as a finding")
    options = parser.parse_args()
    with atheris.instrument_imports(include=["toolwire", "toolwire_tools"]):
        target = importlib.import_module(f"tests.fuzz.{options.target}")

    folder = Path(".cache/fuzz", options.target)
    (corpus := folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.SEEDS):
        (corpus / f"seed-{number}").write_bytes(seed)
    flags = [f"-artifact_prefix={folder}/", "-timeout=60", "-entropic_scale_per_exec_time=1"]
    fuzz(target, options.seconds, [*flags, options.replay or str(corpus)])


main()
