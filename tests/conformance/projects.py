"""Builds callers as a user would, with the commands that the docs give.

A runner is a program that takes steps with one client. For each step it reads a line of JSON:

    server           address, and perhaps token, token_file, retries, metadata, connections, ca,
                     cert and key
    call, name       "generic" or "typed" and a tool, "run" and an agent, "list" and what to list,
                     "durable" and an agent, or one of the further calls below
    input            a tool's arguments as JSON, or what the user says
    token, idempotency_key, metadata, timeout_ms, retries, trace_id      options of this one call
    token_file       give the call a function that reads its token from this file
    cancel           cancel the call when the next line arrives
    leave            at the first tool call or the third item, wait for the next line and leave
    close            close the client when the next line arrives
    script, conversation_id, request_id      for "durable": pairs of a verb and a text

A script's verbs act on the run that it last started, which is lent a tool named `lent`:

    start INPUT, get, cancel, approve, deny MESSAGE, answer JSON, fail MESSAGE
                     give `state`, and in `runs` how many different runs the script has met
    watch KIND       reads on from the last event seen, and leaves at one of this kind
    watch            reads on to the end, and gives `text`
    list, conversation, delete      act on the conversation, and give `inputs` or `messages`

The further calls are:

    stream           streams a tool by name, and gives its output, `progress` and `numbers`
    typed stream     reads WatchRows, and gives `numbers`
    file             sends Mirror `size` bytes that count modulo 251, and gives the reply's `sha256`
    typed run        reads RunObedient, and gives `text`
    typed watch      starts a run unless `input` is empty, watches its first event, then the rest
    bookshop         runs the errand `name` in bookshop.py, with `context` as JSON and a small file

It answers with a line of JSON: `events`, and `output` or `error`. It then keeps its connection open
until one more line arrives, so that closing it cannot pass for a cancellation.
"""

import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from tests.support import ROOT

HERE = Path(__file__).parent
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


def copy_runner(extension, folder):
    for source in HERE.glob(f"runners/*.{extension}"):
        shutil.copy(source, folder)


class Workspace:
    """A copy of the clients with nothing built, and the projects that use it."""

    def __init__(self, folder):
        self.folder = folder
        self.clone = folder / "toolwire"
        for part in ("clients", "protos"):
            shutil.copytree(ROOT / part, self.clone / part, ignore=shutil.ignore_patterns(*BUILT))
        self.app = Path(shutil.copy(HERE / "app.py", folder))
        self.bookshop = Path(shutil.copy(HERE / "bookshop.py", folder))
        for app in ("app.py:app", "app.py:till", "bookshop.py"):
            self.shell(f"toolwire proto {app} --out proto", folder)
        self.build = cache(self._build)

    def shell(self, script, cwd, **variables):
        """Returns what the script printed."""
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        result = subprocess.run(
            ["bash", "-ec", script],
            cwd=cwd,
            env=QUICK | os.environ | {"PATH": path, "TOOLWIRE": str(self.clone)} | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert result.returncode == 0, f"{script}\n{result.stdout}"
        return result.stdout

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

    def runner(self, client):
        """Builds a client's runner, and returns the command that starts it."""
        language, *arguments = client.split("-")
        self.build(language)
        project = self.folder / client
        shutil.copytree(self.folder / "proto", project / "proto")
        return [*getattr(self, f"_{language}")(project), *arguments]

    def _python(self, project):
        self.shell(commands(DOCS, "Python"), project)
        copy_runner("py", project)
        return [sys.executable, project / "main.py"]

    def _go(self, project):
        self.start_go_project(project)
        copy_runner("go", project)
        self.shell("go vet . toolwire && go build -o runner", project)
        return [project / "runner"]

    def _typescript(self, project):
        (project / "package.json").write_text('{"type": "module"}')
        self.follow("typescript", "Add it to a project", project)
        self.shell(commands(DOCS, "TypeScript"), project)
        copy_runner("ts", project)
        shutil.copy(ROOT / "clients/typescript/example/tsconfig.json", project)
        extras = (
            "typescript@7.0.2 @types/node@20.19.43 "
            "@opentelemetry/api@1.9.0 @opentelemetry/sdk-trace-node@2.12.1"
        )
        self.shell(f"npm install {extras} && npx tsc --skipLibCheck", project)
        return ["node", project / "dist/main.js"]

    def _java(self, project):
        shutil.copy(ROOT / "clients/java/example/pom.xml", project)
        (sources := project / "src/main/java").mkdir(parents=True)
        copy_runner("java", sources)
        self.shell(commands(DOCS, "Java"), project)
        echo = "-Dexec.executable=echo -Dexec.args=%classpath -Dexec.outputFile=classpath"
        self.shell(f"mvn exec:exec {echo}", project)
        return ["java", "-cp", (project / "classpath").read_text().strip(), "Main"]
