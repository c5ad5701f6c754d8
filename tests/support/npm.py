"""Packages from npm, installed under .cache/."""

import re
import subprocess

from tests.support import ROOT


def npm_package(requirement):
    """Returns the folder that holds its node_modules."""
    folder = ROOT / ".cache" / re.sub(r"\W+", "-", requirement).strip("-")
    folder.mkdir(parents=True, exist_ok=True)
    install = ["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", requirement]
    subprocess.run(install, check=True)
    return folder
