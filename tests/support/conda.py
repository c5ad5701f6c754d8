"""Programs from conda-forge, installed once under .cache/."""

import shutil
import subprocess

from tests.support import ROOT


def conda_program(program, package=None, folder=ROOT / ".cache"):
    """The program's path: the one on PATH if there is one, else a fresh install's."""
    if found := shutil.which(program):
        return found
    prefix = folder / program
    if not (prefix / "bin" / program).exists():
        assert shutil.which("micromamba"), f"Install {program}, or micromamba to have it fetched."
        command = [
            "micromamba",
            "create",
            "-qy",
            "-p",
            prefix,
            "-c",
            "conda-forge",
            package or program,
        ]
        subprocess.run(command, check=True)
    return str(prefix / "bin" / program)
