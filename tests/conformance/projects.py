"""Builds callers as a user would, with the commands that the docs give."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import nullcontext
from functools import cache
from pathlib import Path

from tests.support import ROOT
from tests.support.locks import locked

DOCS = ROOT / "docs/calling.md"
BUILT = ("node_modules", "target", "dist", "gen", "demo", "*.tgz", "__pycache__")
QUICK = {
    "npm_config_audit": "false",
    "npm_config_prefer_offline": "true",
    "MAVEN_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
}


def commands(page, heading):
    """The first `sh` block under a heading."""
    pattern = rf"^#+ {heading}\n(?:(?!^#).)*?^```sh\n(.*?)^```"
    return re.search(pattern, page.read_text(), re.MULTILINE | re.DOTALL)[1]


def shell(script, cwd, **variables):
    """Returns what the script printed."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    own = {"PATH": path} | {name: str(value) for name, value in variables.items()}
    # Maven 3.8 does not guard its local repository, as Go, npm and uv do their caches.
    uses_maven = "mvn " in script or "--language java" in script
    with locked(ROOT / ".cache/maven") if uses_maven else nullcontext():
        result = subprocess.run(
            ["bash", "-ec", script],
            cwd=cwd,
            env=QUICK | os.environ | own,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
    assert result.returncode == 0, f"{script}\n{result.stdout}"
    return result.stdout


def add_sdk(sdk, project, **variables):
    """Adds an SDK to a project, as its README says."""
    shell(commands(sdk / "README.md", "Add it to a project"), project, SDK=sdk, **variables)


class Workspace:
    """A copy of the clients with nothing built, for callers that have no SDK."""

    def __init__(self, folder):
        self.folder = folder
        self.clone = folder / "toolwire"
        for part in ("clients", "protos"):
            shutil.copytree(ROOT / part, self.clone / part, ignore=shutil.ignore_patterns(*BUILT))
        self.build = cache(self._build)

    def shell(self, script, cwd, **variables):
        return shell(script, cwd, TOOLWIRE=self.clone, **variables)

    def follow(self, language, heading, cwd, **variables):
        """Follows a section of a client's README."""
        readme = ROOT / "clients" / language / "README.md"
        return self.shell(commands(readme, heading), cwd, **variables)

    def _build(self, language):
        if language in ("typescript", "java"):
            self.follow(language, "Build it", self.folder)

    def start_go_project(self, project):
        self.shell("go mod init example", project)
        self.follow("go", "Add it to a project", project)
        self.shell(commands(DOCS, "Go"), project)
