"""Programs from conda-forge, installed once under .cache/."""

import shutil
import subprocess

from tests.support import ROOT
from tests.support.locks import locked


def conda_program(program, package=None, folder=ROOT / ".cache"):
    """The program's path: the one on PATH if there is one, else a fresh install's."""
    if found := shutil.which(program):
        return found
    prefix = folder / program
    with locked(prefix):
        if not (prefix / "bin" / program).exists():
            assert shutil.which("micromamba"), f"Install {program}, or micromamba to fetch it."
            create = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge"]
            subprocess.run([*create, package or program], check=True)
    return str(prefix / "bin" / program)
