"""Packages from npm, installed under .cache/."""

import re
import subprocess

from tests.support import ROOT
from tests.support.locks import locked


def npm_package(requirement):
    """Returns the folder that holds its node_modules."""
    folder = ROOT / ".cache" / re.sub(r"\W+", "-", requirement).strip("-")
    install = ["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", requirement]
    with locked(folder):
        folder.mkdir(exist_ok=True)
        subprocess.run(install, check=True)
    return folder
