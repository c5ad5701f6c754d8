"""What the SDK of every language is made from."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar

from toolwire.contract.model import Contract
from toolwire.contract.proto.text import proto_texts
from toolwire.errors import StartupError
from toolwire.sdk.example import example_call, example_run
from toolwire.sdk.toolchain import NEEDS_EXTRA
from toolwire.text import well_formed

# Texts by their paths, which are relative and have forward slashes.
Files = dict[str, str]

_HERE = Path(__file__).parent
# A wheel carries clients/ and protos/. An editable install has them in its checkout.
SOURCES = _HERE / "bundled" if (_HERE / "bundled").is_dir() else _HERE.parents[2]

_NOT_SOURCES = {"example", "gen", "dist", "target", "node_modules", "__pycache__"}


class Package(ABC):
    """One SDK. Its templates are in the folder named for its language, and know it as `sdk`."""

    language: ClassVar[str]
    # What is valid, in words that follow "Use".
    name_rule: ClassVar[str]
    version_rule: ClassVar[str] = "one such as 1.2.0 or 1.2.0-rc.1"
    version_pattern: ClassVar[str]

    def __init__(self, contract: Contract, name: str | None, version: str | None) -> None:
        self.contract = contract
        self.app = contract.package.removesuffix(".v1")
        self.name = self.default_name() if name is None else name
        self.version = "0.1.0" if version is None else version
        if len(self.name) > 200 or not self.is_valid(self.name):
            raise StartupError(f"--name cannot be {self.name!r}. Use {self.name_rule}.")
        if self.name in ("toolwire", "toolwire-client", "toolwire_client", "toolwire_tools"):
            raise StartupError(f"--name cannot be {self.name!r}, which Toolwire itself uses.")
        if version is not None and not re.fullmatch(self.version_pattern, version, re.ASCII):
            raise StartupError(f"--version cannot be {version!r}. Use {self.version_rule}.")
        self.call, self.run = example_call(contract), example_run(contract)
        own = {path: well_formed(text) for path, text in proto_texts(contract).items()}
        self.protos = read_files(SOURCES / "protos", ".proto") | own

    def default_name(self) -> str:
        return f"{self.app.replace('_', '-')}-sdk"

    @abstractmethod
    def is_valid(self, name: str) -> bool: ...

    @abstractmethod
    def build(self, work: Path) -> Files:
        """All but the README and the protos. `work` is an empty folder."""

    def render(self, template: str) -> str:
        try:
            import jinja2
        except ImportError:
            raise StartupError(NEEDS_EXTRA) from None
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_HERE / "templates"),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        environment.filters["text"] = _markdown_text
        return environment.get_template(f"{self.language}/{template}.jinja").render(sdk=self)


def _markdown_text(text: str) -> str:
    """One line, in which nothing is markup."""
    line = " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", well_formed(text)).split())
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", line)


def bracketed(start: str, items: Iterable[str], end: str, indent: str, padding: str = "") -> str:
    """A literal's items, on one line if that is short."""
    items = list(items)
    if len(line := ", ".join(items)) <= 50 and "\n" not in line:
        return f"{start}{padding}{line}{padding}{end}" if line else start + end
    lines = "".join(f"\n{item}," for item in items).replace("\n", f"\n{indent}")
    return f"{start}{lines}\n{end}"


def read_files(folder: Path, *suffixes: str) -> Files:
    """The files with these suffixes at any depth, less examples and what a build has left."""
    files = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = set(folders) - _NOT_SOURCES
        for path in (Path(parent, name) for name in names if name.endswith(suffixes)):
            files[path.relative_to(folder).as_posix()] = path.read_text(encoding="utf-8")
    return dict(sorted(files.items()))


def read_output(folder: Path) -> Files:
    """All that a tool has written there."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def write_files(folder: Path, files: Files) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
